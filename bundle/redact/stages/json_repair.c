#include "redact/stages/json_repair.h"

#include "base/ascii.h"
#include "io/encoding.h"

/* Returns how many bytes follow `first` in its escape or UTF-8 sequence. */
static unsigned continuation_length(uint8_t first) {
    if (first >= 0xf0)
        return 3;
    if (first >= 0xe0)
        return 2;
    if (first >= 0xc0 || first == '\\')
        return 1;
    return 0;
}

static void continue_sequence(struct json_repair *repair, char c, char *masked) {
    if (repair->after_backslash && c == 'u')
        repair->sequence_left = 4;
    else
        repair->sequence_left--;
    repair->after_backslash = false;
    if (!repair->sequence_masked)
        *masked = c;
    else if (*masked == c)
        *masked = '*';
}

static void repair_in_string(struct json_repair *repair, char c, char *masked) {
    bool is_utf8_continuation = ((uint8_t)c & 0xc0) == 0x80;
    if (repair->sequence_left && (repair->after_backslash || ascii_is_hex(c) || is_utf8_continuation)) {
        continue_sequence(repair, c, masked);
    } else if (c == '"') {
        repair->state = JSON_REPAIR_OUTSIDE_STRING;
        repair->sequence_left = 0;
        *masked = c;
    } else {
        repair->after_backslash = c == '\\';
        repair->sequence_left = continuation_length((uint8_t)c);
        repair->sequence_masked = *masked != c;
    }
}

static void repair_outside_string(struct json_repair *repair, char c, char *masked) {
    if (c == '"')
        repair->state = JSON_REPAIR_STRING;
    if (ascii_is_digit(c)) {
        if (*masked != c)
            *masked = '9';
    } else if (ascii_is_one_of(c, "\":, {}[]\t\r+-.Etruefalsn")) { /* punctuation, numbers, true, false and null */
        *masked = c;
    } else {
        repair->state = JSON_REPAIR_NOT_JSON;
        repair->in_document = false;
    }
}

static void repair_at_line_start(struct json_repair *repair, char c, char *masked) {
    bool is_byte_order_mark = ascii_is_one_of(c, UTF8_BOM);
    if (ascii_is_blank(c) || c == '\r' || is_byte_order_mark) {
        *masked = c;
        return;
    }
    if (c == '{' || c == '[')
        repair->in_document = true;
    if (repair->in_document) {
        repair->state = JSON_REPAIR_OUTSIDE_STRING;
        repair_outside_string(repair, c, masked);
    } else {
        repair->state = JSON_REPAIR_NOT_JSON;
    }
}

void json_repair_apply(struct json_repair *repair, struct bytes original, char *masked) {
    for (size_t i = 0; i < original.length; i++) {
        if (repair->state == JSON_REPAIR_NOT_JSON) {
            const char *newline = memchr(original.data + i, '\n', original.length - i);
            if (!newline)
                return;
            i = (size_t)(newline - original.data);
        }
        char c = original.data[i];
        if (c == '\n') {
            bool in_document = repair->in_document && repair->state != JSON_REPAIR_STRING;
            *repair = (struct json_repair){.in_document = in_document};
        } else if (repair->state == JSON_REPAIR_STRING) {
            repair_in_string(repair, c, &masked[i]);
        } else if (repair->state == JSON_REPAIR_OUTSIDE_STRING) {
            repair_outside_string(repair, c, &masked[i]);
        } else {
            repair_at_line_start(repair, c, &masked[i]);
        }
    }
}
