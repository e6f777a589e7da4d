/* The one way through binary input. A read past the end gives zeros and sets `overrun`, which stays set,
 * so a reader checks once after a whole record. */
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

/* An unsigned integer of up to eight bytes, least or most significant first. */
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

/* LEB128. One of more than ten bytes counts as an overrun. */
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

/* The same, for a run of numbers that take one or two bytes in no pattern: neither length costs a branch. */
static inline uint64_t cursor_short_varint(struct cursor *in) {
    if (cursor_remaining(in) < 2 || (in->pos[0] & in->pos[1] & 0x80))
        return cursor_varint(in);
    unsigned goes_on = in->pos[0] >> 7;
    uint64_t value = (in->pos[0] & 0x7fU) | ((unsigned)in->pos[1] << 7 & -goes_on);
    in->pos += 1 + goes_on;
    return value;
}
