#include "redact/scan/scan.h"

/* A value that reaches this close to the end of the look-ahead may continue beyond it. */
enum { END_MARGIN = 64 };

bool scan_is_in_label(const struct secret_scan *scan, struct bytes span) {
    size_t end = (size_t)(span.data - scan->in.data) + span.length;
    return label_mask_applies(scan_lookbehind(scan, span.data), bytes_skip(scan->in, end));
}

bool scan_is_masked(const struct secret_scan *scan, const char *place) {
    if (scan->outer) {
        place = escapes_original(scan->line, (struct bytes){place, 1}).data;
        scan = scan->outer;
    }
    return scan->out[place - scan->in.data] == '*';
}

void scan_mask(struct secret_scan *scan, struct bytes span, enum secret_kind kind) {
    if (scan->outer) {
        span = escapes_original(scan->line, span);
        scan = scan->outer;
    }
    char *out = scan->out + (span.data - scan->in.data);
    size_t masked = 0;
    while (masked < span.length && out[masked] == '*')
        masked++;
    if (masked == span.length)
        return;

    if (scan_is_in_label(scan, span)) {
        if (label_mask_matches((struct bytes){out, span.length}))
            return;
        label_mask_write(&scan->redactor->label_serials, span, out);
    } else {
        memset(out, '*', span.length);
    }
    if (kind != SECRET_NONE)
        scan->redactor->counts[kind]++;
}

/* Returns the length of the quote at the start of `rest` that closes a value of that style, or 0. */
static size_t closing_quote_length(struct bytes rest, struct value_style style) {
    struct value_style closing = {0};
    size_t length = value_opening_quote(rest, &closing);
    if (style.end != VALUE_QUOTED || closing.quote != style.quote || closing.escapes != style.escapes)
        return 0;
    return length;
}

void scan_mask_value(struct secret_scan *scan, struct bytes ahead, struct bytes value, struct value_style style,
                     enum secret_kind kind) {
    size_t left = ahead.length - value.length;
    scan->in_long_value =
        value.length > 2 * END_MARGIN && left < END_MARGIN && !memchr(value.data + value.length, '\n', left);
    scan->long_value_style = style;
    size_t quote_length = 0;
    if (scan->in_long_value) {
        /* Leave the end for the next step, and don't separate an escape from its backslashes. */
        value.length -= END_MARGIN;
        while (value.length > 1 && value.data[value.length - 1] == '\\')
            value.length--;
    } else {
        quote_length = closing_quote_length(bytes_skip(ahead, value.length), style);
    }
    scan_mask(scan, value, kind);
    scan_move_to(scan, value.data + value.length + quote_length);
}
