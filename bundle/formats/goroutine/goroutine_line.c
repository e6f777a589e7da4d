#include "formats/goroutine/goroutine_line.h"

#include <ctype.h>

#include "base/alloc.h"

enum { MOST_FIELDS = 32 };

static struct line_prefix prefix_of(struct bytes text) {
    struct line_prefix prefix = {' ', 0};
    if (text.length && !isspace((unsigned char)text.data[text.length - 1])) {
        prefix.separator = text.data[text.length - 1];
        for (; text.length; prefix.fields++)
            bytes_cut(&text, prefix.separator);
    }
    while (bytes_word(&text).length)
        prefix.fields++;
    prefix.fields = MIN(prefix.fields, MOST_FIELDS);
    return prefix;
}

bool goroutine_line_header(struct bytes line, struct goroutine_header *header) {
    if (!bytes_ends_with(line, "]:"))
        return false;
    struct bytes rest = bytes_prefix(line, line.length - 2);
    for (ptrdiff_t at; (at = bytes_starts_with(rest, "goroutine ") ? 0 : bytes_find(rest, "goroutine ")) >= 0;) {
        struct bytes before = bytes_prefix(line, (size_t)(rest.data + at - line.data));
        rest = bytes_skip(rest, (size_t)at + strlen("goroutine "));
        struct bytes after = rest;
        if (!bytes_to_int(bytes_cut(&after, ' '), &header->id) ||
            !(bytes_starts_with(after, "[") || bytes_starts_with(after, "gp=")))
            continue;
        bytes_cut(&after, '[');
        header->status = after;
        header->prefix = prefix_of(before);
        return after.length > 0;
    }
    return false;
}

struct bytes goroutine_line_body(struct bytes line, struct line_prefix prefix) {
    for (size_t i = 0; i < prefix.fields; i++) {
        if (prefix.separator == ' ')
            bytes_word(&line);
        else
            bytes_cut(&line, prefix.separator);
    }
    /* rsyslog writes a tab as #011, and a browser's copy indents with no-break spaces. */
    while (bytes_consume(&line, " ") || bytes_consume(&line, "\t") || bytes_consume(&line, "#011") ||
           bytes_consume(&line, "\xc2\xa0")) {
    }
    return line;
}

bool goroutine_line_call(struct bytes body, struct bytes *name) {
    ptrdiff_t open = bytes_ends_with(body, ")") ? bytes_find_last(body, '(') : -1;
    if (open <= 0 || (body.data[open + 1] != '0' && !strchr("){._", body.data[open + 1])))
        return false;
    *name = bytes_prefix(body, (size_t)open);
    /* Only a type's own spelling puts spaces in a name, as in "go.(*struct { sync.Mutex }).Lock". */
    const char *space = memchr(name->data, ' ', name->length);
    return !space || space[1] == '{';
}

bool goroutine_line_place(struct bytes body, struct bytes *place) {
    size_t digits = (size_t)(bytes_find_last(body, ':') + 1);
    size_t end = digits;
    while (end < body.length && body.data[end] >= '0' && body.data[end] <= '9')
        end++;
    struct bytes rest = bytes_skip(body, end);
    *place = bytes_prefix(body, end);
    return digits > 0 && end > digits &&
           (!rest.length || bytes_starts_with(rest, " +") || bytes_starts_with(rest, " fp=") ||
            bytes_starts_with(rest, " pc="));
}

static bool is_plain_start(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') || byte == '/' || byte == '_';
}

bool goroutine_line_plain_frame(struct bytes *rest, struct bytes *name, struct bytes *place) {
    struct bytes text = *rest;
    struct bytes call = bytes_cut(&text, '\n');
    if (text.length < 2 || text.data[0] != '\t' || !is_plain_start(text.data[1]) || !is_plain_start(call.data[0]) ||
        bytes_starts_with(call, "created by "))
        return false;
    struct bytes line = bytes_skip(bytes_cut(&text, '\n'), 1);
    if (!text.length || !isxdigit((unsigned char)line.data[line.length - 1]) || !goroutine_line_call(call, name) ||
        !goroutine_line_place(line, place))
        return false;
    *rest = text;
    return true;
}

bool goroutine_line_creator(struct bytes body, struct bytes *name, int64_t *parent) {
    if (!bytes_consume(&body, "created by "))
        return false;
    struct bytes before_id = bytes_prefix(body, (size_t)(bytes_find_last(body, ' ') + 1));
    bool has_id = bytes_ends_with(before_id, " in goroutine ");
    if (!has_id || !bytes_to_int(bytes_skip(body, before_id.length), parent))
        *parent = 0;
    *name = has_id ? bytes_prefix(body, before_id.length - strlen(" in goroutine ")) : body;
    return true;
}

bool goroutine_line_is_preamble(struct bytes body) {
    return bytes_starts_with(body, "panic: ") || bytes_starts_with(body, "fatal error: ") ||
           (bytes_starts_with(body, "SIG") && bytes_ends_with(bytes_word(&body), ":"));
}
