/* Protobuf's wire format, one field at a time, for messages that are too large to unpack or build whole. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum protobuf_type { PROTOBUF_VARINT = 0, PROTOBUF_FIXED64 = 1, PROTOBUF_BYTES = 2, PROTOBUF_FIXED32 = 5 };

struct protobuf_field {
    uint64_t number;
    enum protobuf_type type;
    uint64_t value;    /* 0 for PROTOBUF_BYTES */
    struct bytes body; /* empty for the others */
};

/* Returns false at the end of the message. If the message is damaged, it also sets the cursor's `overrun`. */
static inline bool protobuf_next(struct cursor *in, struct protobuf_field *field) {
    if (cursor_remaining(in) == 0)
        return false;
    uint64_t tag = cursor_varint(in);
    *field = (struct protobuf_field){.number = tag >> 3, .type = (enum protobuf_type)(tag & 7)};
    if (field->type == PROTOBUF_VARINT)
        field->value = cursor_varint(in);
    else if (field->type == PROTOBUF_BYTES)
        field->body = cursor_bytes(in, cursor_varint(in));
    else if (field->type == PROTOBUF_FIXED64 || field->type == PROTOBUF_FIXED32)
        field->value = cursor_little_endian(in, field->type == PROTOBUF_FIXED64 ? 8 : 4);
    else
        in->overrun = true;
    return !in->overrun;
}

enum { PROTOBUF_MAX_VARINT_BYTES = 10 };

/* Writes a varint at `out`, and returns where it ends. */
static inline char *protobuf_put_varint(char *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *out++ = (char)(value | 0x80);
    *out++ = (char)value;
    return out;
}

/* Appends a field of the type PROTOBUF_BYTES. */
static inline void protobuf_add_bytes(struct buffer *out, uint64_t number, struct bytes body) {
    char *end = buffer_reserve(out, 2 * PROTOBUF_MAX_VARINT_BYTES + body.length);
    end = protobuf_put_varint(end, number << 3 | PROTOBUF_BYTES);
    end = protobuf_put_varint(end, body.length);
    memcpy(end, body.data, body.length);
    buffer_set_length(out, (size_t)(end - out->data) + body.length);
}
