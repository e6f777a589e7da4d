#include "redact/json_guard.h"

#include "base/ascii.h"

static void mend_in_string(struct json_guard *guard, char c, char *masked) {
    uint8_t byte = (uint8_t)c;
    if (guard->unit_left && (guard->escape_starts || ascii_is_hex(c) || (byte & 0xc0) == 0x80)) {
        guard->unit_left = guard->escape_starts && c == 'u' ? 4 : guard->unit_left - 1;
        guard->escape_starts = false;
        if (!guard->unit_masked)
            *masked = c;
        else if (*masked == c)
            *masked = '*';
    } else if (c == '"') {
        guard->place = JSON_GUARD_BETWEEN;
        guard->unit_left = 0;
        *masked = c;
    } else {
        guard->escape_starts = c == '\\';
        guard->unit_left = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : byte >= 0xc0 || c == '\\';
        guard->unit_masked = *masked != c;
    }
}

static void mend_between(struct json_guard *guard, char c, char *masked) {
    if (c == '"')
        guard->place = JSON_GUARD_STRING;
    if (ascii_is_digit(c)) {
        *masked = (char)(*masked == c ? c : '9');
    } else if (ascii_is_one_of(c, "\":, {}[]\t\r+-.Etruefalsn")) {
        *masked = c;
    } else {
        guard->place = JSON_GUARD_NOT_JSON;
        guard->in_document = false;
    }
}

static void start_line(struct json_guard *guard, char c, char *masked) {
    if (ascii_is_blank(c) || c == '\r' || ascii_is_one_of(c, "\xef\xbb\xbf")) {
        *masked = c;
        return;
    }
    guard->in_document |= c == '{' || c == '[';
    guard->place = guard->in_document ? JSON_GUARD_BETWEEN : JSON_GUARD_NOT_JSON;
    if (guard->in_document)
        mend_between(guard, c, masked);
}

void json_guard_mend(struct json_guard *guard, struct bytes original, char *masked) {
    for (size_t i = 0; i < original.length; i++) {
        char c = original.data[i];
        if (c == '\n') {
            *guard = (struct json_guard){.in_document = guard->in_document && guard->place != JSON_GUARD_STRING};
        } else if (guard->place == JSON_GUARD_STRING) {
            mend_in_string(guard, c, &masked[i]);
        } else if (guard->place == JSON_GUARD_BETWEEN) {
            mend_between(guard, c, &masked[i]);
        } else if (guard->place == JSON_GUARD_LINE_START) {
            start_line(guard, c, &masked[i]);
        } else {
            const char *end = memchr(original.data + i, '\n', original.length - i);
            i = end ? (size_t)(end - original.data) - 1 : original.length;
        }
    }
}
