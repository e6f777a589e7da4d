/* Redacts UTF-16. It is converted to UTF-8 for a text stage, and each code unit whose UTF-8 comes back masked is masked
 * in the original. The conversion is done here and not by iconv, because the output must keep every other byte,
 * including unpaired surrogates. */
#include "redact/stages/stage.h"

enum { CHUNK_SIZE = 16 << 10 };

struct utf16_stage {
    struct stage stage;
    struct stage *text;
    size_t high_byte, low_byte; /* their offsets in a code unit */
    size_t offset;              /* bytes still to pass through before the first code unit */
    struct buffer pending;      /* code units that have not come back from the text stage */
    size_t sent;                /* how many of those bytes it has been given */
    struct buffer masked_utf8;  /* what has come back, but is less than a whole code unit */
    uint16_t previous_unit;
};

static uint16_t unit_at(const struct utf16_stage *utf16, size_t pos) {
    const uint8_t *bytes = (const uint8_t *)utf16->pending.data + pos;
    return (uint16_t)(bytes[utf16->high_byte] << 8 | bytes[utf16->low_byte]);
}

/* Each half of a surrogate pair yields two of its character's four bytes. */
static size_t utf8_width(uint16_t unit) {
    if (unit < 0x80)
        return 1;
    bool is_surrogate = (unit & 0xf800) == 0xd800;
    if (unit < 0x800 || is_surrogate)
        return 2;
    return 3;
}

static size_t encode_utf8(uint16_t unit, uint16_t previous_unit, char *out) {
    static const unsigned lead_by_width[] = {[1] = 0, [2] = 0xc0, [3] = 0xe0};
    size_t width = utf8_width(unit);
    unsigned lead = lead_by_width[width];
    unsigned bits = unit;
    if ((unit & 0xfc00) == 0xd800) { /* a high surrogate has the code point's top nine bits */
        bits = ((unit & 0x3ffU) + 0x40) >> 2;
        lead = 0xf0;
    } else if ((unit & 0xfc00) == 0xdc00) { /* a low one has the other twelve, two of them from the high one */
        bits = (previous_unit & 3U) << 10 | (unit & 0x3ffU);
        lead = 0x80;
    }
    for (size_t i = width - 1; i > 0; i--) {
        out[i] = (char)(0x80 | (bits & 0x3f));
        bits >>= 6;
    }
    out[0] = (char)(lead | bits);
    return width;
}

/* The text stage's sink. Copies the masks to the code units, and writes those out. */
static struct error *apply_masks(void *context, struct bytes chunk) {
    struct utf16_stage *utf16 = context;
    buffer_add(&utf16->masked_utf8, chunk);
    size_t pos = 0;
    size_t utf8_pos = 0;
    for (; pos < utf16->sent; pos += 2) {
        uint16_t unit = unit_at(utf16, pos);
        if (utf8_pos + utf8_width(unit) > utf16->masked_utf8.length)
            break;
        uint8_t first = (uint8_t)utf16->masked_utf8.data[utf8_pos];
        utf8_pos += utf8_width(unit);
        if (first < 0x80 && first != unit) {
            utf16->pending.data[pos + utf16->low_byte] = (char)first;
            utf16->pending.data[pos + utf16->high_byte] = '\0';
        }
    }
    struct error *err = stage_emit(&utf16->stage, (struct bytes){utf16->pending.data, pos});
    stage_discard(&utf16->pending, pos);
    stage_discard(&utf16->masked_utf8, utf8_pos);
    utf16->sent -= pos;
    return err;
}

static struct error *utf16_write(struct stage *stage, struct bytes chunk) {
    struct utf16_stage *utf16 = (struct utf16_stage *)stage;
    struct bytes leading = bytes_prefix(chunk, utf16->offset);
    utf16->offset -= leading.length;
    struct error *err = stage_emit(stage, leading);
    for (chunk = bytes_skip(chunk, leading.length); chunk.length && !err; chunk = bytes_skip(chunk, CHUNK_SIZE)) {
        buffer_add(&utf16->pending, bytes_prefix(chunk, CHUNK_SIZE));
        char utf8[CHUNK_SIZE / 2 * 3 + 3];
        size_t length = 0;
        for (; utf16->sent + 2 <= utf16->pending.length; utf16->sent += 2) {
            uint16_t unit = unit_at(utf16, utf16->sent);
            length += encode_utf8(unit, utf16->previous_unit, utf8 + length);
            utf16->previous_unit = unit;
        }
        err = stage_write(utf16->text, (struct bytes){utf8, length});
    }
    return err;
}

static struct error *utf16_finish(struct stage *stage) {
    struct utf16_stage *utf16 = (struct utf16_stage *)stage;
    struct error *err = stage_finish(utf16->text);
    if (err)
        return err;
    return stage_emit(stage, buffer_bytes(&utf16->pending)); /* an odd last byte */
}

static void utf16_free(struct stage *stage) {
    struct utf16_stage *utf16 = (struct utf16_stage *)stage;
    stage_free(utf16->text);
    buffer_free(&utf16->pending);
    buffer_free(&utf16->masked_utf8);
    free(utf16);
}

struct stage *utf16_stage_new(struct stage_output output, bool big_endian, size_t offset) {
    struct utf16_stage *utf16 = xcalloc(1, sizeof *utf16);
    utf16->stage = (struct stage){utf16_write, utf16_finish, utf16_free, output};
    utf16->text = text_stage_new((struct stage_output){output.redactor, apply_masks, utf16, output.depth});
    utf16->high_byte = big_endian ? 0 : 1;
    utf16->low_byte = 1 - utf16->high_byte;
    utf16->offset = offset;
    return &utf16->stage;
}

static struct error *write_in_place(void *context, struct bytes chunk) {
    char **out = context;
    *out = mempcpy(*out, chunk.data, chunk.length);
    return NULL;
}

void utf16_stage_mask(struct redactor *redactor, char *text, size_t length) {
    char *out = text;
    AUTO(stage) stage = utf16_stage_new((struct stage_output){redactor, write_in_place, &out, 0}, false, 0);
    /* Only a sink can fail, and this one never does. */
    error_free(stage_write(stage, (struct bytes){text, length}));
    error_free(stage_finish(stage));
}
