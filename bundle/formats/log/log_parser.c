#include "formats/log/log_parser.h"

#include <ctype.h>

#include "base/ascii.h"
#include "base/timestamp.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_json.h"
#include "formats/log/log_time.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { MOST_PREFIXES = 4, LONGEST_PREFIX = 200 };

/* Without a terminal's colours, and with spaces for the no-break ones that copying from a web page brings. */
static struct bytes plain_text(struct buffer *plain, struct bytes text) {
    if (!memchr(text.data, '\x1b', text.length) && !bytes_contains(text, NO_BREAK_SPACE))
        return text;
    buffer_set_length(plain, 0);
    while (text.length) {
        if (bytes_consume(&text, NO_BREAK_SPACE)) {
            buffer_add_byte(plain, ' ');
            continue;
        }
        if (bytes_consume(&text, "\x1b[")) {
            while (text.length && !isalpha((unsigned char)text.data[0]))
                text = bytes_skip(text, 1);
        } else {
            buffer_add_byte(plain, text.data[0]);
        }
        text = bytes_skip(text, 1);
    }
    return buffer_bytes(plain);
}

/* "node-1 consul[812]:" */
static bool take_syslog_source(struct bytes *rest) {
    struct bytes text = *rest;
    struct bytes host = bytes_word(&text);
    struct bytes program = bytes_word(&text);
    bool found = host.length && isalnum((unsigned char)host.data[0]) && !log_fields_level(host) &&
                 (bytes_ends_with(program, "]:") || bytes_is(program, "kernel:"));
    *rest = found ? text : *rest;
    return found;
}

/* "2026/03/01 - 10:00:00", as Gin writes it. */
static bool take_gin_time(struct bytes *rest, int64_t *time) {
    enum { DATE = 10, CLOCK_AT = 13, CLOCK = 8 };
    struct bytes text = *rest;
    if (!bytes_consume(&text, "[GIN] ") || text.length < CLOCK_AT + CLOCK)
        return false;
    char joined[DATE + 1 + CLOCK];
    memcpy(joined, text.data, DATE + 1);
    memcpy(joined + DATE + 1, text.data + CLOCK_AT, CLOCK);
    if (!timestamp_parse((struct bytes){joined, sizeof joined}, time))
        return false;
    *rest = bytes_skip(text, CLOCK_AT + CLOCK);
    return true;
}

/* A time at the start, and with it the rest of a container runtime's or syslog's prefix. */
static bool take_time(const struct log_parser *parser, struct bytes *rest, int64_t *time) {
    struct bytes text = *rest;
    bool bracketed = bytes_consume(&text, "[");
    int64_t found = 0;
    if (log_time_consume_syslog(&text, parser->written, &found)) {
        if (!take_syslog_source(&text))
            bytes_word(&text);
    } else if (timestamp_consume(&text, &found)) {
        if (bracketed)
            bytes_consume(&text, "]");
        if (text.length && !isblank((unsigned char)text.data[0]) && text.data[0] != ':')
            return false; /* a row of a table, or a file's name */
        bytes_consume(&text, ":");
        if (bytes_consume(&text, " stdout ") || bytes_consume(&text, " stderr "))
            bytes_word(&text);
        else
            take_syslog_source(&text);
    } else {
        return take_gin_time(rest, time);
    }
    *time = found;
    *rest = text;
    return true;
}

/* "[pod/web-1/app]" from kubectl, and "web-1  |" from Docker Compose. */
static bool take_container_name(struct bytes *rest) {
    struct bytes text = *rest;
    struct bytes name = bytes_word(&text);
    bool found = bytes_starts_with(name, "[pod/") ||
                 (name.length > 1 && !log_fields_level(name) && bytes_is(bytes_word(&text), "|"));
    *rest = found ? text : *rest;
    return found;
}

static bool take_prefix(const struct log_parser *parser, struct bytes *rest, struct log_line *line) {
    return take_time(parser, rest, &line->time) || (!line->time && take_container_name(rest));
}

static enum log_level level_of_letter(char letter) {
    static const char letters[] = "TDINWECF";
    static const enum log_level levels[] = {LOG_TRACE, LOG_DEBUG, LOG_INFO,  LOG_INFO,
                                            LOG_WARN,  LOG_ERROR, LOG_FATAL, LOG_FATAL};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? levels[found - letters] : LOG_UNKNOWN;
}

/* "I0301 10:00:00.123456    812 server.go:120] message" */
static bool read_klog(const struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes rest = bytes_skip(text, 1);
    int64_t time = 0;
    if (!rest.length || !level_of_letter(text.data[0]) || !log_time_consume_klog(&rest, parser->written, &time))
        return false;
    bytes_word(&rest);
    line->time = line->time ? line->time : time; /* a prefix knows the year and the zone */
    line->level = level_of_letter(text.data[0]);
    line->message = bytes_trim(rest);
    return true;
}

/* "[INFO]", "INFO", "info:", "INFO[0003]", or the "I |" of older etcd. Without a time, prose must not pass. */
static bool take_level(struct bytes *rest, struct log_line *line) {
    struct bytes text = *rest;
    if (line->time && bytes_starts_with(bytes_skip(text, 1), " | ") && level_of_letter(text.data[0])) {
        line->level = level_of_letter(text.data[0]);
        *rest = bytes_skip(text, strlen("I | "));
        return true;
    }
    bool bracketed = bytes_consume(&text, "[");
    size_t length = 0;
    while (length < text.length && isalpha((unsigned char)text.data[length]))
        length++;
    struct bytes word = bytes_prefix(text, length);
    enum log_level level = log_fields_level(word);
    text = bytes_skip(text, length);
    if (!level)
        return false;
    if (!bracketed && text.length && !strchr(" \t:[", text.data[0]))
        return false;
    bool capitals = isupper((unsigned char)word.data[1]);
    bool marked = bytes_starts_with(text, "\t") || (bytes_starts_with(text, ": ") && !bytes_is(word, "panic"));
    if (bracketed ? !bytes_starts_with(bytes_trim(text), "]") : !capitals && !marked)
        return false;
    if (bracketed || (text.length > 1 && text.data[0] == '[' && ascii_is_digit(text.data[1])))
        bytes_cut(&text, ']');
    if (!line->time && text.length && !strchr(" \t:", text.data[0]))
        return false;
    bytes_consume(&text, ":");
    line->level = level;
    *rest = text;
    return true;
}

static bool read_logfmt(struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes heads[ROLE_MESSAGE + 1] = {{0}};
    struct log_field field;
    struct bytes rest = text;
    while (log_fields_next(&rest, &field) && field.key.length) {
        enum log_role role = log_fields_role(field.key);
        if (role <= ROLE_MESSAGE && !heads[role].data)
            heads[role] = field.value;
    }
    int64_t time = heads[ROLE_TIME].data ? log_time_of_text(heads[ROLE_TIME]) : 0;
    enum log_level level = log_fields_level(heads[ROLE_LEVEL]);
    if ((time != 0) + (level != LOG_UNKNOWN) + (heads[ROLE_MESSAGE].data != NULL) < 2)
        return false;
    line->time = time ? time : line->time;
    line->level = level;
    buffer_add(&parser->message, heads[ROLE_MESSAGE]);
    while (log_fields_next(&text, &field)) {
        const char *value = field.value.data;
        if (value == heads[ROLE_TIME].data || value == heads[ROLE_LEVEL].data || value == heads[ROLE_MESSAGE].data)
            continue;
        buffer_add_text(&parser->message, parser->message.length ? " " : "");
        buffer_add(&parser->message, field.whole);
    }
    line->message = buffer_bytes(&parser->message);
    return true;
}

/* `10.0.0.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 512` */
static bool read_access(struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes rest = text;
    struct bytes before = bytes_cut(&rest, '[');
    if (before.length > LONGEST_PREFIX || !log_time_consume_access(&rest, &line->time))
        return false;
    bytes_cut(&rest, ']');
    buffer_add(&parser->message, bytes_word(&before));
    buffer_add(&parser->message, rest);
    line->message = buffer_bytes(&parser->message);
    return true;
}

/* zap's console form ends with its fields as JSON, after a tab. */
static void expand_trailing_json(struct log_parser *parser, struct log_line *line) {
    ptrdiff_t at = bytes_ends_with(line->message, "}") ? bytes_find(line->message, "\t{\"") : -1;
    if (at < 0)
        return;
    struct bytes json = bytes_skip(line->message, (size_t)at + 1);
    AUTO(cJSON) fields = cJSON_ParseWithLength(json.data, json.length);
    if (!fields)
        return;
    buffer_add(&parser->message, bytes_prefix(line->message, (size_t)at));
    log_json_add_fields(fields, &parser->message);
    line->message = buffer_bytes(&parser->message);
}

static bool is_crash(struct bytes text) {
    static const char *const starts[] = {
        "panic: ", "fatal error: ", "SIGSEGV: ", "SIGABRT: ", "SIGBUS: ", "SIGILL: ", "Unhandled exception."};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (bytes_starts_with(text, starts[i]))
            return true;
    return false;
}

static bool read_text(struct log_parser *parser, struct bytes text, struct log_line *line, bool may_unwrap);

static bool read_json(struct log_parser *parser, struct bytes text, struct log_line *line, bool may_unwrap) {
    AUTO(cJSON) object = bytes_starts_with(text, "{") ? cJSON_ParseWithLength(text.data, text.length) : NULL;
    if (!object)
        return false;
    const char *inner = may_unwrap ? log_json_wrapped(object, &line->time) : NULL;
    if (inner) {
        buffer_add_text(&parser->unwrapped, inner);
        read_text(parser, buffer_bytes(&parser->unwrapped), line, false);
        return true;
    }
    if (!log_json_read(object, line, &parser->message))
        return false;
    line->message = buffer_bytes(&parser->message);
    return line->time || line->level;
}

static bool read_text(struct log_parser *parser, struct bytes text, struct log_line *line, bool may_unwrap) {
    text = bytes_trim(plain_text(&parser->plain, text));
    for (int i = 0; i < MOST_PREFIXES && take_prefix(parser, &text, line); i++)
        text = bytes_trim(text);
    line->message = text;
    if (is_crash(text)) {
        line->level = LOG_FATAL;
        return true;
    }
    if (take_level(&text, line)) {
        text = bytes_trim(text);
        take_time(parser, &text, &line->time);
        line->message = bytes_trim(text);
        expand_trailing_json(parser, line);
        return true;
    }
    if (bytes_starts_with(text, "{"))
        return read_json(parser, text, line, may_unwrap) || line->time;
    return read_klog(parser, text, line) || read_logfmt(parser, text, line) || read_access(parser, text, line) ||
           line->time;
}

bool log_parser_line(struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes none = bytes_of("");
    *line = (struct log_line){.whole = text, .method = none, .url = none, .client = none};
    buffer_set_length(&parser->unwrapped, 0);
    buffer_set_length(&parser->message, 0);
    return read_text(parser, text, line, true);
}

void log_parser_free(struct log_parser *parser) {
    buffer_free(&parser->plain);
    buffer_free(&parser->unwrapped);
    buffer_free(&parser->message);
}
