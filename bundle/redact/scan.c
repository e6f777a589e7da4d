#include "redact/scan.h"

#include "base/ascii.h"
#include "redact/block.h"
#include "redact/setting.h"
#include "redact/shape.h"

enum { LONGEST_WORD = 1024, END_MARGIN = 64 };

void scan_mask(struct scan *scan, struct bytes span, enum secret_kind kind) {
    char *out = scan->out + (span.data - scan->in.data);
    size_t masked = 0;
    while (masked < span.length && out[masked] == '*')
        masked++;
    if (masked < span.length && kind != SECRET_NONE)
        scan->redactor->counts[kind]++;
    memset(out, '*', span.length);
}

void scan_take(struct scan *scan, struct bytes ahead, struct bytes value, struct value_style style,
               enum secret_kind kind) {
    /* So near the end of what can be seen, it is not known whether the value ends. */
    scan->running = value.length > 2 * END_MARGIN && ahead.length - value.length < END_MARGIN &&
                    !memchr(value.data + value.length, '\n', ahead.length - value.length);
    scan->running_style = style;
    if (scan->running) {
        value.length -= END_MARGIN;
        while (value.length > 1 && value.data[value.length - 1] == '\\')
            value.length--;
    }
    scan_mask(scan, value, kind);

    struct value_style closing = {0};
    size_t length = scan->running ? 0 : value_opening(bytes_skip(ahead, value.length), &closing);
    bool closes = style.end == VALUE_QUOTED && closing.quote == style.quote && closing.escapes == style.escapes;
    scan_move_to(scan, value.data + value.length + (closes ? length : 0));
}

static void start_line(struct scan *scan, size_t separator) {
    scan->at += separator;
    scan->indent = 0;
    scan->past_indent = scan->variables_follow = false;
    scan->block.after_name = false;
    if (!scan->flag_spans_lines)
        scan->flag.role = NAME_PLAIN;
    if (scan->pem_lines)
        scan->pem_lines--;
}

/* White space, line ends, and what may stand before a line's first token. */
static bool pass_layout(struct scan *scan, struct bytes ahead) {
    char c = ahead.data[0];
    if (c == '\n' || c == '\0' || (c == '\r' && ascii_at(ahead, 1) != '\n')) {
        if (c == '\n' && !ascii_is_one_of(scan_before(scan, ahead.data), ",\\"))
            scan->short_flag = NULL;
        scan->in_quotes = false;
        start_line(scan, 1);
    } else if (c == '\\' && scan->in_quotes && ascii_at(ahead, 1) == 'n') {
        start_line(scan, 2);
    } else if (ascii_is_blank(c) || c == '\r') {
        scan->indent += !scan->past_indent;
        scan->at++;
    } else if (scan->past_indent) {
        scan->first = false;
        return false;
    } else if (bytes_starts_with(ahead, "\xef\xbb\xbf")) {
        scan->at += 3;
    } else {
        if (scan->block.type)
            block_check_line(scan, ahead);
        if ((c != '-' && c != '#') || ascii_at(ahead, 1) != ' ') {
            scan->first = scan->past_indent = true;
            return false;
        }
        scan->indent++;
        scan->at++;
    }
    return true;
}

static void pass_word(struct scan *scan, struct bytes ahead) {
    struct bytes word = ascii_run(bytes_prefix(ahead, LONGEST_WORD), ascii_is_word);
    scan->at += word.length;
    if (!shape_in_word(scan, ahead, word))
        setting_after_word(scan, word, bytes_skip(ahead, word.length));
}

/* An escape is passed whole, lest its letters be taken for the start of the next word. */
static size_t escape_length(const struct scan *scan, struct bytes ahead) {
    char c = ahead.data[0], next = ascii_at(ahead, 1);
    if (c == '%')
        return next >= '2' && next <= '3' && ascii_is_hex(ascii_at(ahead, 2)) ? 3 : 1;
    if (c != '\\')
        return 1;
    if (next == 'u' && ascii_run(bytes_prefix(bytes_skip(ahead, 2), 4), ascii_is_hex).length == 4)
        return 6;
    return next == '"' || next == '\\' || (scan->in_quotes && (next == 't' || next == 'r')) ? 2 : 1;
}

static void pass_punctuation(struct scan *scan, struct bytes ahead) {
    char c = ahead.data[0];
    if ((c == ':' && shape_credentials(scan, ahead)) || (c == '%' && shape_escaped_credentials(scan, ahead)))
        return;
    if (c == '"')
        scan->in_quotes = !scan->in_quotes;
    else if (c == '}')
        scan->pair = SECRET_NONE;
    else if (c == ']' || c == ';' || c == '|')
        scan->short_flag = NULL;
    scan->at += escape_length(scan, ahead);
}

static void step(struct scan *scan, struct bytes ahead) {
    if (scan->running) {
        scan_take(scan, ahead, value_find(ahead, scan->running_style), scan->running_style, SECRET_NONE);
        return;
    }
    if (pass_layout(scan, ahead) || (scan->block.type && block_step(scan, ahead)) ||
        (scan->pem_lines && shape_pem_step(scan, ahead)) || (scan->flag.role && setting_flag_step(scan, ahead)))
        return;
    if (ascii_is_word(ahead.data[0]))
        pass_word(scan, ahead);
    else
        pass_punctuation(scan, ahead);
}

void scan_until(struct scan *scan, size_t limit) {
    size_t line_end = 0;
    while (scan->at < limit) {
        if (line_end <= scan->at) {
            const char *found = memchr(scan->in.data + scan->at, '\n', scan->in.length - scan->at);
            line_end = found ? (size_t)(found - scan->in.data) + 1 : scan->in.length;
        }
        step(scan, (struct bytes){scan->in.data + scan->at, MIN(line_end - scan->at, REDACT_LOOKAHEAD)});
    }
}
