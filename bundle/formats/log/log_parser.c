#include "formats/log/log_parser.h"

#include <ctype.h>

#include "base/ascii.h"
#include "base/timestamp.h"
#include "formats/log/log_envelope.h"
#include "formats/log/log_fields.h"
#include "formats/log/log_json.h"
#include "formats/log/log_time.h"
#include "formats/log/stack_line.h"

#define NO_BREAK_SPACE "\xc2\xa0"

enum { MAX_PREFIXES = 5, MAX_PREFIX_LENGTH = 200, MAX_WRAPPERS = 3, MAX_SOURCE_WORDS = 3 };

/* Removes ANSI color codes, and replaces the no-break spaces that come from copying a web page. May return `text`
 * itself. */
static struct bytes strip_colors(struct buffer *plain, struct bytes text) {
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

/* Consumes one prefix that a log system added. `end` is the end of the line before it was trimmed. */
static bool consume_prefix(struct log_parser *parser, struct bytes *rest, const char *end, struct log_line *line) {
    struct log_envelope *envelope = &parser->envelope;
    if (log_envelope_consume_time(rest, parser->file_mtime, &line->time)) {
        if (!envelope->time)
            envelope->time = line->time;
        return true;
    }
    if (!line->time)
        return log_envelope_consume_container(rest);
    if (!log_envelope_consume_stream(rest, &envelope->partial))
        return log_envelope_consume_labels(rest, &(struct bytes){0});
    envelope->payload = (struct bytes){rest->data, (size_t)(end - rest->data)};
    return true;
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
    if (!rest.length || !level_of_letter(text.data[0]) || !log_time_consume_klog(&rest, parser->file_mtime, &time))
        return false;
    bytes_word(&rest);
    if (!line->time) /* a prefix's time is better, because it has the year and the zone */
        line->time = time;
    line->level = level_of_letter(text.data[0]);
    line->message = bytes_trim(rest);
    return true;
}

/* Consumes "[INFO]", "INFO", "info:", "INFO[0003]", or the "I |" of older etcd. It is stricter on a line with no time,
 * so that prose is not taken for a level. */
static bool consume_level(struct bytes *rest, struct log_line *line) {
    struct bytes text = *rest;
    if (line->time && bytes_starts_with(bytes_skip(text, 1), " | ") && level_of_letter(text.data[0])) {
        line->level = level_of_letter(text.data[0]);
        *rest = bytes_skip(text, strlen("I | "));
        return true;
    }
    bool bracketed = bytes_consume(&text, "[");
    struct bytes word = ascii_span(text, ascii_is_letter);
    enum log_level level = log_fields_level(word);
    if (!level)
        return false;
    text = bytes_skip(text, word.length);
    if (bracketed) {
        if (!bytes_starts_with(bytes_trim(text), "]"))
            return false;
        bytes_cut(&text, ']');
    } else {
        if (text.length && !strchr(" \t:[", text.data[0]))
            return false;
        bool has_separator =
            bytes_starts_with(text, "\t") || (bytes_starts_with(text, ": ") && !bytes_is(word, "panic"));
        if (!ascii_is_upper(word.data[1]) && !has_separator)
            return false;
        if (ascii_at(text, 0) == '[' && ascii_is_digit(ascii_at(text, 1)))
            bytes_cut(&text, ']');
    }
    if (!line->time && text.length && !strchr(" \t:", text.data[0]))
        return false;
    bytes_consume(&text, ":");
    line->level = level;
    *rest = text;
    return true;
}

/* `ts=... level=info msg="..." key=value`. It needs at least two of the time, the level and the message. */
static bool read_logfmt(struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes values[ROLE_MESSAGE + 1] = {{0}};
    struct log_field field;
    struct bytes rest = text;
    while (log_fields_next(&rest, &field) && field.key.length) {
        enum log_field_role role = log_fields_role(field.key);
        if (role <= ROLE_MESSAGE && !values[role].data)
            values[role] = field.value;
    }
    int64_t time = values[ROLE_TIME].data ? log_time_from_text(values[ROLE_TIME]) : 0;
    enum log_level level = log_fields_level(values[ROLE_LEVEL]);
    bool has_two = (time && level) || (values[ROLE_MESSAGE].data && (time || level));
    if (!has_two)
        return false;
    if (time)
        line->time = time;
    line->level = level;
    buffer_add(&parser->message, values[ROLE_MESSAGE]);
    while (log_fields_next(&text, &field)) {
        const char *value = field.value.data;
        if (value == values[ROLE_TIME].data || value == values[ROLE_LEVEL].data || value == values[ROLE_MESSAGE].data)
            continue;
        if (parser->message.length)
            buffer_add_byte(&parser->message, ' ');
        buffer_add(&parser->message, field.whole);
    }
    line->message = buffer_bytes(&parser->message);
    return true;
}

/* `10.0.0.1 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 512` */
static bool read_access(struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes rest = text;
    struct bytes before = bytes_cut(&rest, '[');
    if (before.length > MAX_PREFIX_LENGTH || !log_time_consume_access(&rest, &line->time))
        return false;
    bytes_cut(&rest, ']');
    buffer_add(&parser->message, bytes_word(&before));
    buffer_add(&parser->message, rest);
    line->message = buffer_bytes(&parser->message);
    return true;
}

/* zap's console form ends with its fields as JSON, after a tab. */
static void expand_trailing_json(struct log_parser *parser, struct log_line *line) {
    if (!bytes_ends_with(line->message, "}"))
        return;
    ptrdiff_t tab = bytes_find(line->message, "\t{\"");
    if (tab < 0)
        return;
    struct bytes json = bytes_skip(line->message, (size_t)tab + 1);
    AUTO(arena) arena = arena_new();
    const cJSON *fields = json_parse(arena, json, NULL);
    if (!fields)
        return;
    buffer_add(&parser->message, bytes_prefix(line->message, (size_t)tab));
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

/* A JSON wrapper holds another line, so parsing is recursive, to a depth of at most MAX_WRAPPERS. */
static bool read_text(struct log_parser *parser, struct bytes text, struct log_line *line, int depth);

/* Docker and `go test -json` split a long line into entries, and only the last ends in a newline. */
static void set_payload(struct log_parser *parser, struct bytes payload) {
    enum { MIN_FRAGMENT = 1000, DOCKER_FRAGMENT = 16 << 10 };
    bool is_complete = bytes_ends_with(payload, "\n");
    bool may_be_split = parser->payloads_end_in_newline || payload.length == DOCKER_FRAGMENT;
    if (is_complete)
        parser->payloads_end_in_newline = true;
    parser->envelope.payload = payload;
    parser->envelope.partial = !is_complete && may_be_split && payload.length >= MIN_FRAGMENT;
}

/* Reads an entry that the program itself wrote as JSON. A stack may be in its message, or escaped in one of
 * its fields. */
static bool read_json_entry(struct log_parser *parser, const cJSON *object, const char *text, struct log_line *line) {
    buffer_set_length(&parser->message, 0);
    if (!log_json_read(object, line, &parser->message))
        return false;
    line->message = buffer_bytes(&parser->message);
    parser->envelope.body = line->message;
    if (!text)
        return true;
    buffer_set_length(&parser->body, 0);
    buffer_add_text(&parser->body, text);
    if (strstr(parser->message.data, "\\n")) {
        if (strchr(text, '\n'))
            buffer_add_byte(&parser->body, '\n');
        log_json_add_other_fields(object, &parser->body);
    }
    parser->envelope.body = buffer_bytes(&parser->body);
    return true;
}

/* Reads the line that a JSON wrapper holds. The wrapper's time is used if that line has none. */
static bool read_json_payload(struct log_parser *parser, const cJSON *object, const struct log_payload *payload,
                              struct log_line *line, int depth) {
    int64_t outer_time = log_envelope_time(object);
    if (!outer_time)
        outer_time = line->time;
    if (!parser->envelope.time)
        parser->envelope.time = outer_time;
    buffer_set_length(&parser->unwrapped, 0);
    buffer_add_text(&parser->unwrapped, payload->text);
    set_payload(parser, buffer_bytes(&parser->unwrapped));
    line->time = 0;
    bool is_log_like = read_text(parser, buffer_bytes(&parser->unwrapped), line, depth + 1);
    if (!line->time)
        line->time = outer_time;
    if (!is_log_like && payload->is_message && *payload->text && *payload->text != '{') {
        read_json_entry(parser, payload->holder, payload->text, line);
        if (!line->level)
            line->level = log_json_level(object);
    }
    return is_log_like || line->time || line->level;
}

static bool read_json(struct log_parser *parser, struct bytes text, struct log_line *line, int depth) {
    AUTO(arena) arena = arena_new();
    const cJSON *object = json_parse(arena, text, NULL);
    if (!object)
        return false;
    struct log_payload payload = {0};
    bool found = log_envelope_find_payload(object, log_parser_recognizes, &parser->payload_key, &payload);
    bool is_entry = found && payload.is_message && log_json_level(payload.holder);
    if (!depth) {
        log_envelope_add_source(object, !is_entry, &parser->source);
        parser->envelope.source = buffer_bytes(&parser->source);
    }
    if (found && !is_entry && depth < MAX_WRAPPERS)
        return read_json_payload(parser, object, &payload, line, depth);
    if (!read_json_entry(parser, is_entry ? payload.holder : object, payload.text, line))
        return false;
    if (!line->time)
        line->time = log_envelope_time(object);
    return line->time || line->level;
}

/* `"message": "...",` is a line of an indented export that was pasted among other text, or has lost its start. */
static void read_json_member(struct log_parser *parser, struct bytes text, struct log_line *line) {
    bytes_consume(&text, "\"");
    if (!log_envelope_is_text_key(bytes_cut(&text, '"')) || !bytes_consume(&text, ":"))
        return;
    AUTO(cJSON) value = cJSON_ParseWithLength(text.data, text.length);
    if (!value || !cJSON_IsString(value))
        return;
    buffer_set_length(&parser->body, 0);
    buffer_add_text(&parser->body, value->valuestring);
    parser->envelope.body = buffer_bytes(&parser->body);
    line->message = bytes_trim(parser->envelope.body);
}

/* Reads what follows the prefixes. Returns whether it has the form of a log entry. */
static bool read_entry(struct log_parser *parser, struct bytes text, struct log_line *line, int depth) {
    line->message = text;
    if (is_crash(text)) {
        line->level = LOG_FATAL;
        return true;
    }
    if (consume_level(&text, line)) {
        text = bytes_trim(text);
        log_envelope_consume_time(&text, parser->file_mtime, &line->time);
        line->message = bytes_trim(text);
        expand_trailing_json(parser, line);
        return true;
    }
    if (bytes_starts_with(text, "{"))
        return read_json(parser, text, line, depth);
    if (read_klog(parser, text, line))
        return true;
    if (read_logfmt(parser, text, line))
        return true;
    return read_access(parser, text, line);
}

static bool is_name_char(char c) {
    return ascii_is_word(c) || ascii_is_one_of(c, "/[]");
}

static bool is_name(struct bytes word) {
    return ascii_all(word, is_name_char) && !ascii_all(word, ascii_is_digit) &&
           bytes_contains(word, "[") == bytes_contains(word, "]");
}

static bool is_generated_name_char(char c) {
    return ascii_is_digit(c) || c == '-' || c == '/';
}

/* stern, `aws logs tail` and others put the name of a pod or a stream before each entry. Such names look like the first
 * words of a message, so they count as names only if a log entry follows them. */
static bool read_after_source_names(struct log_parser *parser, struct bytes text, struct log_line *line, int depth) {
    struct bytes names = text;
    struct bytes first = bytes_word(&names);
    bool is_generated_name = ascii_count(first, is_generated_name_char) && ascii_count(first, ascii_is_letter);
    if (!is_generated_name && line->time)
        return false;
    for (int i = 0; i < MAX_SOURCE_WORDS; i++) {
        if (!is_name(bytes_word(&text)))
            return false;
        text = bytes_trim(text);
        if (!is_generated_name && !ascii_is_digit(ascii_at(text, 0)))
            continue;
        struct log_line inner = *line;
        struct bytes rest = text;
        inner.time = 0;
        while (log_envelope_consume_time(&rest, parser->file_mtime, &inner.time))
            rest = bytes_trim(rest);
        bool is_log_like = read_entry(parser, rest, &inner, depth);
        bool is_entry = inner.time && inner.level;
        if (is_generated_name)
            is_entry = is_log_like || (inner.time && !line->time && rest.length);
        if (is_entry) {
            if (!inner.time)
                inner.time = line->time;
            *line = inner;
            return true;
        }
        buffer_set_length(&parser->message, 0);
    }
    return false;
}

static bool read_text(struct log_parser *parser, struct bytes text, struct log_line *line, int depth) {
    text = strip_colors(&parser->plain, text);
    const char *end = text.data + text.length;
    parser->envelope.body = text;
    text = bytes_trim(text);
    for (int i = 0; i < MAX_PREFIXES && consume_prefix(parser, &text, end, line); i++)
        text = bytes_trim(text);
    if (!depth && !line->time && bytes_starts_with(text, "\"")) {
        line->message = text;
        read_json_member(parser, text, line);
        return false;
    }
    if (read_entry(parser, text, line, depth))
        return true;
    if (read_after_source_names(parser, text, line, depth))
        return true;
    return line->time != 0;
}

bool log_parser_line(struct log_parser *parser, struct bytes text, struct log_line *line) {
    struct bytes none = bytes_of("");
    *line = (struct log_line){.raw = text, .method = none, .url = none, .client = none};
    parser->envelope = (struct log_envelope){.source = none};
    buffer_set_length(&parser->message, 0);
    buffer_set_length(&parser->source, 0);
    bool is_log_like = read_text(parser, text, line, 0);
    if (!parser->envelope.time)
        parser->envelope.time = line->time;
    return is_log_like;
}

bool log_parser_recognizes(const char *text) {
    struct bytes rest = bytes_of(text);
    struct bytes first = bytes_trim(bytes_cut(&rest, '\n'));
    if (stack_line_kind(first, &(size_t){0}) || is_crash(first) || bytes_contains(first, " nid=") ||
        bytes_is(first, "WARNING: DATA RACE"))
        return true;
    if (!bytes_contains(first, " ") || bytes_contains(first, "{"))
        return false;
    struct log_parser parser = {.file_mtime = timestamp_now()};
    struct log_line line;
    bool is_log_like = log_parser_line(&parser, first, &line) && line.time && line.message.length;
    log_parser_free(&parser);
    return is_log_like;
}

void log_parser_free(struct log_parser *parser) {
    struct buffer *buffers[] = {&parser->plain, &parser->unwrapped, &parser->message,
                                &parser->body,  &parser->source,    &parser->payload_key};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
