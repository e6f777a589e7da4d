#include "formats/log/log_fields.h"

#include "base/ascii.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "formats/common/text_scan.h"
#include "formats/log/log_keywords.h"

static const struct log_keyword roles[] = {
    {"time", ROLE_TIME},
    {"ts", ROLE_TIME},
    {"t", ROLE_TIME},
    {"timestamp", ROLE_TIME},
    {"@timestamp", ROLE_TIME},
    {"@t", ROLE_TIME},
    {"__REALTIME_TIMESTAMP", ROLE_TIME},
    {"level", ROLE_LEVEL},
    {"lvl", ROLE_LEVEL},
    {"@level", ROLE_LEVEL},
    {"@l", ROLE_LEVEL},
    {"severity", ROLE_LEVEL},
    {"loglevel", ROLE_LEVEL},
    {"log.level", ROLE_LEVEL},
    {"msg", ROLE_MESSAGE},
    {"message", ROLE_MESSAGE},
    {"@message", ROLE_MESSAGE},
    {"@m", ROLE_MESSAGE},
    {"@module", ROLE_LOGGER},
    {"logger", ROLE_LOGGER},
    {"method", ROLE_METHOD},
    {"verb", ROLE_METHOD},
    {"http.method", ROLE_METHOD},
    {"http_method", ROLE_METHOD},
    {"request_method", ROLE_METHOD},
    {"url", ROLE_URL},
    {"uri", ROLE_URL},
    {"path", ROLE_URL},
    {"http.path", ROLE_URL},
    {"request_path", ROLE_URL},
    {"request_uri", ROLE_URL},
    {"from", ROLE_CLIENT},
    {"client", ROLE_CLIENT},
    {"client_ip", ROLE_CLIENT},
    {"client_address", ROLE_CLIENT},
    {"ip", ROLE_CLIENT},
    {"srcIP", ROLE_CLIENT},
    {"remote", ROLE_CLIENT},
    {"remote_addr", ROLE_CLIENT},
    {"remote_ip", ROLE_CLIENT},
    {"remoteAddr", ROLE_CLIENT},
    {"status", ROLE_STATUS},
    {"status_code", ROLE_STATUS},
    {"code", ROLE_STATUS},
    {"resp", ROLE_STATUS},
    {"error", ROLE_ERROR},
    {"err", ROLE_ERROR},
    {"latency", ROLE_LATENCY},
    {"duration", ROLE_LATENCY},
    {"took", ROLE_LATENCY},
    {"elapsed", ROLE_LATENCY},
    {"ms", ROLE_MILLISECONDS},
    {"latency_ms", ROLE_MILLISECONDS},
    {"duration_ms", ROLE_MILLISECONDS},
    {"elapsed_ms", ROLE_MILLISECONDS},
};

static const struct log_keyword levels[] = {
    {"debug", LOG_DEBUG}, {"info", LOG_INFO},    {"trace", LOG_TRACE},      {"warn", LOG_WARN},
    {"error", LOG_ERROR}, {"warning", LOG_WARN}, {"err", LOG_ERROR},        {"fatal", LOG_FATAL},
    {"panic", LOG_FATAL}, {"dpanic", LOG_ERROR}, {"crit", LOG_FATAL},       {"critical", LOG_FATAL},
    {"emerg", LOG_FATAL}, {"notice", LOG_INFO},  {"information", LOG_INFO}, {"verbose", LOG_TRACE},
    {"trc", LOG_TRACE},   {"dbg", LOG_DEBUG},    {"inf", LOG_INFO},         {"wrn", LOG_WARN},
    {"ftl", LOG_FATAL},   {"trce", LOG_TRACE},   {"dbug", LOG_DEBUG},       {"fail", LOG_ERROR},
    {"debu", LOG_DEBUG},  {"erro", LOG_ERROR},   {"fata", LOG_FATAL},
};

static const struct log_keyword methods[] = {
    {"GET", 1}, {"POST", 1}, {"PUT", 1}, {"DELETE", 1}, {"HEAD", 1}, {"PATCH", 1}, {"OPTIONS", 1}, {"LIST", 1},
};

static struct log_keywords role_table, level_table, method_table;

__attribute__((constructor)) static void build_tables(void) {
    log_keywords_add(&role_table, roles, COUNT_OF(roles));
    log_keywords_add(&level_table, levels, COUNT_OF(levels));
    log_keywords_add(&method_table, methods, COUNT_OF(methods));
}

enum log_field_role log_fields_role(struct bytes key) {
    return (enum log_field_role)log_keywords_find(&role_table, key);
}

enum log_level log_fields_level(struct bytes word) {
    return (enum log_level)log_keywords_find(&level_table, word);
}

static bool is_key_char(char c) {
    return c != '=' && c != '"' && !ascii_is_blank(c);
}

static bool is_value_char(char c) {
    return !ascii_is_blank(c);
}

bool log_fields_next(struct bytes *rest, struct log_field *field) {
    struct bytes text = bytes_trim(*rest);
    struct bytes key = ascii_span(text, is_key_char);
    struct bytes after_key = bytes_skip(text, key.length);
    size_t length = 0;
    if (bytes_consume(&after_key, "=\"")) {
        field->value = text_scan_to_quote(after_key);
        length = key.length + strlen("=\"\"") + field->value.length;
    } else if (bytes_consume(&after_key, "=")) {
        field->value = ascii_span(after_key, is_value_char);
        length = key.length + strlen("=") + field->value.length;
    } else {
        length = key.length + ascii_span(after_key, is_value_char).length;
        field->value = bytes_prefix(text, length);
        key.length = 0;
    }
    field->key = key;
    field->whole = bytes_prefix(text, length);
    *rest = bytes_skip(text, length);
    return text.length > 0;
}

static bool is_method(struct bytes word) {
    return log_keywords_find(&method_table, word) && ascii_is_upper(word.data[0]) && ascii_is_upper(word.data[1]);
}

static struct bytes strip_punctuation(struct bytes word) {
    while (word.length && !ascii_is_alnum(word.data[0]) && strchr("\"([", word.data[0]))
        word = bytes_skip(word, 1);
    while (word.length && !ascii_is_alnum(word.data[word.length - 1]) && strchr("\")],:", word.data[word.length - 1]))
        word.length--;
    return word;
}

static bool is_ipv4_address(struct bytes word) {
    size_t dots = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (word.data[i] == '.')
            dots++;
        else if (!ascii_is_digit(word.data[i]) && word.data[i] != ':')
            return false;
    }
    return dots == 3;
}

/* Access logs and sentences have no keys: `10.0.0.1 - - "GET /a HTTP/1.1" 200`, `Request GET /a (1.2ms)`. */
static void read_plain_word(struct bytes word, struct bytes previous, struct bytes *values) {
    int64_t number = 0;
    if (bytes_starts_with(word, "/") && is_method(previous) && !values[ROLE_URL].data) {
        values[ROLE_METHOD] = previous;
        values[ROLE_URL] = word;
    } else if (word.length < 2 || word.data[0] < '0' || word.data[0] > '9') {
        return;
    } else if (word.length == 3 && bytes_to_int(word, &number) && number >= 100 && number < 600) {
        values[ROLE_STATUS] = word;
    } else if (!values[ROLE_LATENCY].data && units_parse_duration(word, &number)) {
        values[ROLE_LATENCY] = word;
    } else if (!values[ROLE_CLIENT].data && is_ipv4_address(word)) {
        values[ROLE_CLIENT] = word;
    }
}

/* A bare number counts only where its key gives the unit. */
static int64_t latency_of(const struct bytes *values) {
    int64_t latency = 0;
    double milliseconds = 0;
    if (values[ROLE_LATENCY].length && units_parse_duration(values[ROLE_LATENCY], &latency))
        return MAX(latency, 0);
    if (bytes_to_double(values[ROLE_MILLISECONDS], &milliseconds) && milliseconds > 0 && milliseconds < 1e10)
        return (int64_t)(milliseconds * (double)MILLISECOND);
    return 0;
}

void log_fields_find_request(struct log_line *line) {
    if (line->message.length == 0 || !memchr(line->message.data, '/', line->message.length))
        return;
    struct bytes values[ROLE_COUNT] = {{0}};
    struct bytes rest = line->message;
    struct bytes previous = {0};
    for (struct log_field field; log_fields_next(&rest, &field);) {
        bool is_plain_word = !field.key.length || field.key.data[0] == '/'; /* a URL's query has "=" too */
        struct bytes word = is_plain_word ? strip_punctuation(field.whole) : bytes_of("");
        if (word.length)
            read_plain_word(word, previous, values);
        else
            values[log_fields_role(field.key)] = field.value;
        previous = word;
    }
    /* A gRPC method looks like a path: "/shop.Cart/Add". */
    if (!values[ROLE_URL].data && bytes_starts_with(values[ROLE_METHOD], "/")) {
        values[ROLE_URL] = values[ROLE_METHOD];
        values[ROLE_METHOD] = bytes_of("gRPC");
    }
    /* Count only finished requests, or one that also logs its start or its error would count twice. A full URL means an
     * outgoing request. */
    bool timed = values[ROLE_LATENCY].data || values[ROLE_MILLISECONDS].data;
    bool finished = timed || (values[ROLE_STATUS].data && !values[ROLE_ERROR].data);
    if (!finished || values[ROLE_METHOD].length == 0 || !bytes_starts_with(values[ROLE_URL], "/"))
        return;
    line->method = values[ROLE_METHOD];
    line->url = values[ROLE_URL];
    line->client = values[ROLE_CLIENT].data ? values[ROLE_CLIENT] : bytes_of("");
    line->latency = latency_of(values);
}
