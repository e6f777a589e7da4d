#include "formats/log/log_fields.h"

#include <strings.h>

#include "base/ascii.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "formats/common/text_scan.h"

#define WORD(text) \
    { text, sizeof(text) - 1 }

struct log_keyword {
    struct bytes word;
    int value;
};

static const struct log_keyword roles[] = {
    {WORD("time"), ROLE_TIME},
    {WORD("ts"), ROLE_TIME},
    {WORD("t"), ROLE_TIME},
    {WORD("timestamp"), ROLE_TIME},
    {WORD("@timestamp"), ROLE_TIME},
    {WORD("@t"), ROLE_TIME},
    {WORD("__REALTIME_TIMESTAMP"), ROLE_TIME},
    {WORD("level"), ROLE_LEVEL},
    {WORD("lvl"), ROLE_LEVEL},
    {WORD("@level"), ROLE_LEVEL},
    {WORD("@l"), ROLE_LEVEL},
    {WORD("severity"), ROLE_LEVEL},
    {WORD("loglevel"), ROLE_LEVEL},
    {WORD("log.level"), ROLE_LEVEL},
    {WORD("msg"), ROLE_MESSAGE},
    {WORD("message"), ROLE_MESSAGE},
    {WORD("@message"), ROLE_MESSAGE},
    {WORD("@m"), ROLE_MESSAGE},
    {WORD("@module"), ROLE_LOGGER},
    {WORD("logger"), ROLE_LOGGER},
    {WORD("method"), ROLE_METHOD},
    {WORD("verb"), ROLE_METHOD},
    {WORD("http.method"), ROLE_METHOD},
    {WORD("http_method"), ROLE_METHOD},
    {WORD("request_method"), ROLE_METHOD},
    {WORD("url"), ROLE_URL},
    {WORD("uri"), ROLE_URL},
    {WORD("path"), ROLE_URL},
    {WORD("http.path"), ROLE_URL},
    {WORD("request_path"), ROLE_URL},
    {WORD("request_uri"), ROLE_URL},
    {WORD("from"), ROLE_CLIENT},
    {WORD("client"), ROLE_CLIENT},
    {WORD("client_ip"), ROLE_CLIENT},
    {WORD("client_address"), ROLE_CLIENT},
    {WORD("ip"), ROLE_CLIENT},
    {WORD("srcIP"), ROLE_CLIENT},
    {WORD("remote"), ROLE_CLIENT},
    {WORD("remote_addr"), ROLE_CLIENT},
    {WORD("remote_ip"), ROLE_CLIENT},
    {WORD("remoteAddr"), ROLE_CLIENT},
    {WORD("status"), ROLE_STATUS},
    {WORD("status_code"), ROLE_STATUS},
    {WORD("code"), ROLE_STATUS},
    {WORD("resp"), ROLE_STATUS},
    {WORD("error"), ROLE_ERROR},
    {WORD("err"), ROLE_ERROR},
    {WORD("latency"), ROLE_LATENCY},
    {WORD("duration"), ROLE_LATENCY},
    {WORD("took"), ROLE_LATENCY},
    {WORD("elapsed"), ROLE_LATENCY},
    {WORD("ms"), ROLE_MILLISECONDS},
    {WORD("latency_ms"), ROLE_MILLISECONDS},
    {WORD("duration_ms"), ROLE_MILLISECONDS},
    {WORD("elapsed_ms"), ROLE_MILLISECONDS},
};

static const struct log_keyword levels[] = {
    {WORD("debug"), LOG_DEBUG},   {WORD("info"), LOG_INFO},   {WORD("trace"), LOG_TRACE},
    {WORD("warn"), LOG_WARN},     {WORD("error"), LOG_ERROR}, {WORD("warning"), LOG_WARN},
    {WORD("err"), LOG_ERROR},     {WORD("fatal"), LOG_FATAL}, {WORD("panic"), LOG_FATAL},
    {WORD("dpanic"), LOG_ERROR},  {WORD("crit"), LOG_FATAL},  {WORD("critical"), LOG_FATAL},
    {WORD("emerg"), LOG_FATAL},   {WORD("notice"), LOG_INFO}, {WORD("information"), LOG_INFO},
    {WORD("verbose"), LOG_TRACE}, {WORD("trc"), LOG_TRACE},   {WORD("dbg"), LOG_DEBUG},
    {WORD("inf"), LOG_INFO},      {WORD("wrn"), LOG_WARN},    {WORD("ftl"), LOG_FATAL},
    {WORD("trce"), LOG_TRACE},    {WORD("dbug"), LOG_DEBUG},  {WORD("fail"), LOG_ERROR},
    {WORD("debu"), LOG_DEBUG},    {WORD("erro"), LOG_ERROR},  {WORD("fata"), LOG_FATAL},
};

static int look_up_keyword(struct bytes word, const struct log_keyword *table, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (table[i].word.length == word.length && (table[i].word.data[0] | ' ') == (word.data[0] | ' ') &&
            strncasecmp(table[i].word.data, word.data, word.length) == 0)
            return table[i].value;
    return 0;
}

/* A filter that rejects most keys quickly: for each first letter, a bit for each length of a key in `roles`. */
static uint32_t role_lengths[32];

__attribute__((constructor)) static void index_roles(void) {
    for (size_t i = 0; i < COUNT_OF(roles); i++)
        role_lengths[(uint8_t)roles[i].word.data[0] % 32] |= UINT32_C(1) << roles[i].word.length;
}

enum log_field_role log_fields_role(struct bytes key) {
    if (!key.length || key.length >= 32 || !(role_lengths[(uint8_t)key.data[0] % 32] >> key.length & 1))
        return ROLE_NONE;
    return (enum log_field_role)look_up_keyword(key, roles, COUNT_OF(roles));
}

enum log_level log_fields_level(struct bytes word) {
    return (enum log_level)look_up_keyword(word, levels, COUNT_OF(levels));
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
    static const struct log_keyword methods[] = {
        {WORD("GET"), 1},  {WORD("POST"), 1},  {WORD("PUT"), 1},     {WORD("DELETE"), 1},
        {WORD("HEAD"), 1}, {WORD("PATCH"), 1}, {WORD("OPTIONS"), 1}, {WORD("LIST"), 1},
    };
    return look_up_keyword(word, methods, COUNT_OF(methods)) && word.data[0] <= 'Z' && word.data[1] <= 'Z';
}

static struct bytes strip_punctuation(struct bytes word) {
    while (word.length && strchr("\"([", word.data[0]))
        word = bytes_skip(word, 1);
    while (word.length && strchr("\")],:", word.data[word.length - 1]))
        word.length--;
    return word;
}

static bool is_ipv4_address(struct bytes word) {
    size_t dots = 0;
    for (size_t i = 0; i < word.length; i++) {
        if (word.data[i] == '.')
            dots++;
        else if (!strchr("0123456789:", word.data[i]))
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
