/* A bounds-checked reader, which all binary input goes through. A read past the end returns zeros and sets `overrun`.
 * The flag is sticky, so a parser checks it once after a whole record:
 *
 *     uint64_t kind = cursor_varint(&in);
 *     struct bytes body = cursor_bytes(&in, cursor_varint(&in));
 *     if (in.overrun)
 *         return error_new("the file ends inside an event");
 */
#pragma once

#include "base/bytes.h"

struct cursor {
    const uint8_t *pos, *end;
    bool overrun;
};

static inline struct cursor cursor_over(struct bytes bytes) {
    const uint8_t *start = (const uint8_t *)(bytes.data ? bytes.data : "");
    return (struct cursor){start, start + bytes.length, false};
}

static inline size_t cursor_remaining(const struct cursor *in) {
    return (size_t)(in->end - in->pos);
}

static inline struct bytes cursor_bytes(struct cursor *in, uint64_t length) {
    if (length > cursor_remaining(in)) {
        in->overrun = true;
        in->pos = in->end;
        length = 0;
    }
    struct bytes taken = {(const char *)in->pos, (size_t)length};
    in->pos += length;
    return taken;
}

/* These two read an unsigned integer of up to eight bytes. */
static inline uint64_t cursor_little_endian(struct cursor *in, size_t size) {
    struct bytes taken = cursor_bytes(in, size);
    uint64_t value = 0;
    for (size_t i = taken.length; i > 0; i--)
        value = value << 8 | (uint8_t)taken.data[i - 1];
    return value;
}

static inline uint64_t cursor_big_endian(struct cursor *in, size_t size) {
    struct bytes taken = cursor_bytes(in, size);
    uint64_t value = 0;
    for (size_t i = 0; i < taken.length; i++)
        value = value << 8 | (uint8_t)taken.data[i];
    return value;
}

/* Reads an unsigned LEB128 number. More than ten bytes count as an overrun. */
static inline uint64_t cursor_varint(struct cursor *in) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && in->pos < in->end; shift += 7) {
        uint8_t byte = *in->pos++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    in->overrun = true;
    in->pos = in->end;
    return 0;
}

/* Like cursor_varint, but branch-free for numbers of one or two bytes. It is faster where those lengths alternate
 * unpredictably, as with the location ids of a pprof sample. */
static inline uint64_t cursor_short_varint(struct cursor *in) {
    if (cursor_remaining(in) < 2 || (in->pos[0] & in->pos[1] & 0x80))
        return cursor_varint(in);
    unsigned extra_bytes = in->pos[0] >> 7;
    unsigned second_byte_mask = -extra_bytes; /* all ones, or zero */
    uint64_t value = (in->pos[0] & 0x7fU) | ((unsigned)in->pos[1] << 7 & second_byte_mask);
    in->pos += 1 + extra_bytes;
    return value;
}
