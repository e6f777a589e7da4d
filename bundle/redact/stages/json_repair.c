#include "redact/stages/json_repair.h"

#include "base/ascii.h"
#include "io/encoding.h"

static void repair_in_string(struct json_repair *guard, char c, char *masked) {
    uint8_t byte = (uint8_t)c;
    if (guard->unit_left && (guard->after_backslash || ascii_is_hex(c) || (byte & 0xc0) == 0x80)) {
        guard->unit_left = guard->after_backslash && c == 'u' ? 4 : guard->unit_left - 1;
        guard->after_backslash = false;
        if (!guard->unit_masked)
            *masked = c;
        else if (*masked == c)
            *masked = '*';
    } else if (c == '"') {
        guard->state = JSON_REPAIR_BETWEEN;
        guard->unit_left = 0;
        *masked = c;
    } else {
        guard->after_backslash = c == '\\';
        guard->unit_left = byte >= 0xf0 ? 3 : byte >= 0xe0 ? 2 : byte >= 0xc0 || c == '\\';
        guard->unit_masked = *masked != c;
    }
}

static void repair_outside_string(struct json_repair *guard, char c, char *masked) {
    if (c == '"')
        guard->state = JSON_REPAIR_STRING;
    if (ascii_is_digit(c)) {
        *masked = (char)(*masked == c ? c : '9');
    } else if (ascii_is_one_of(c, "\":, {}[]\t\r+-.Etruefalsn")) {
        *masked = c;
    } else {
        guard->state = JSON_REPAIR_NOT_JSON;
        guard->in_document = false;
    }
}

static void start_line(struct json_repair *guard, char c, char *masked) {
    if (ascii_is_blank(c) || c == '\r' || ascii_is_one_of(c, UTF8_BOM)) {
        *masked = c;
        return;
    }
    guard->in_document |= c == '{' || c == '[';
    guard->state = guard->in_document ? JSON_REPAIR_BETWEEN : JSON_REPAIR_NOT_JSON;
    if (guard->in_document)
        repair_outside_string(guard, c, masked);
}

void json_repair_apply(struct json_repair *guard, struct bytes original, char *masked) {
    for (size_t i = 0; i < original.length; i++) {
        char c = original.data[i];
        if (c == '\n') {
            *guard = (struct json_repair){.in_document = guard->in_document && guard->state != JSON_REPAIR_STRING};
        } else if (guard->state == JSON_REPAIR_STRING) {
            repair_in_string(guard, c, &masked[i]);
        } else if (guard->state == JSON_REPAIR_BETWEEN) {
            repair_outside_string(guard, c, &masked[i]);
        } else if (guard->state == JSON_REPAIR_LINE_START) {
            start_line(guard, c, &masked[i]);
        } else {
            const char *end = memchr(original.data + i, '\n', original.length - i);
            i = end ? (size_t)(end - original.data) - 1 : original.length;
        }
    }
}
