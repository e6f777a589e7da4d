/* UTF-16 goes through the text stage as UTF-8, and each code unit whose bytes come back masked is masked. */
#include "redact/stages/stage.h"

enum { SLICE = 16 << 10 };

struct utf16_stage {
    struct stage stage;
    struct stage *text;
    bool big_endian;
    size_t offset;
    struct buffer pending;     /* code units that have not come back */
    size_t sent;               /* how many of those bytes the text stage has been given */
    struct buffer masked_utf8; /* what has come back, short of a whole code unit */
    uint16_t last_unit;
};

static uint16_t unit_at(const struct utf16_stage *wide, size_t at) {
    const uint8_t *pair = (const uint8_t *)wide->pending.data + at;
    return (uint16_t)(pair[!wide->big_endian] << 8 | pair[wide->big_endian]);
}

/* Each half of a surrogate pair gives two of its character's four bytes. */
static size_t utf8_width(uint16_t unit) {
    return unit < 0x80 ? 1 : unit < 0x800 || (unit & 0xf800) == 0xd800 ? 2 : 3;
}

static size_t encode(uint16_t unit, uint16_t before, char *out) {
    size_t width = utf8_width(unit);
    unsigned bits = unit, lead = width == 1 ? 0 : width == 2 ? 0xc0 : 0xe0;
    if ((unit & 0xfc00) == 0xd800) {
        bits = ((unit & 0x3ffU) + 0x40) >> 2;
        lead = 0xf0;
    } else if ((unit & 0xfc00) == 0xdc00) {
        bits = (before & 3U) << 10 | (unit & 0x3ffU);
        lead = 0x80;
    }
    for (size_t i = width - 1; i > 0; i--, bits >>= 6)
        out[i] = (char)(0x80 | (bits & 0x3f));
    out[0] = (char)(lead | bits);
    return width;
}

static struct error *apply_masks(void *context, struct bytes chunk) {
    struct utf16_stage *wide = context;
    buffer_add(&wide->masked_utf8, chunk);
    size_t at = 0, used = 0;
    for (; at < wide->sent && used + utf8_width(unit_at(wide, at)) <= wide->masked_utf8.length; at += 2) {
        uint16_t unit = unit_at(wide, at);
        char first = wide->masked_utf8.data[used];
        used += utf8_width(unit);
        if ((uint8_t)first < 0x80 && (uint8_t)first != unit) {
            wide->pending.data[at + wide->big_endian] = first;
            wide->pending.data[at + !wide->big_endian] = '\0';
        }
    }
    struct error *err = stage_emit(&wide->stage, (struct bytes){wide->pending.data, at});
    stage_discard(&wide->pending, at);
    stage_discard(&wide->masked_utf8, used);
    wide->sent -= at;
    return err;
}

static struct error *utf16_write(struct stage *stage, struct bytes chunk) {
    struct utf16_stage *wide = (struct utf16_stage *)stage;
    struct bytes before = bytes_prefix(chunk, wide->offset);
    wide->offset -= before.length;
    struct error *err = stage_emit(stage, before);
    for (chunk = bytes_skip(chunk, before.length); chunk.length && !err; chunk = bytes_skip(chunk, SLICE)) {
        buffer_add(&wide->pending, bytes_prefix(chunk, SLICE));
        char narrow[SLICE / 2 * 3 + 3];
        size_t length = 0;
        for (; wide->sent + 2 <= wide->pending.length; wide->sent += 2) {
            length += encode(unit_at(wide, wide->sent), wide->last_unit, narrow + length);
            wide->last_unit = unit_at(wide, wide->sent);
        }
        err = wide->text->write(wide->text, (struct bytes){narrow, length});
    }
    return err;
}

static struct error *utf16_finish(struct stage *stage) {
    struct utf16_stage *wide = (struct utf16_stage *)stage;
    struct error *err = wide->text->finish(wide->text);
    return err ? err : stage_emit(stage, buffer_bytes(&wide->pending));
}

static void utf16_free(struct stage *stage) {
    struct utf16_stage *wide = (struct utf16_stage *)stage;
    stage_free(wide->text);
    buffer_free(&wide->pending);
    buffer_free(&wide->masked_utf8);
    free(wide);
}

struct stage *utf16_stage_new(struct stage_output output, bool big_endian, size_t offset) {
    struct utf16_stage *wide = xcalloc(1, sizeof *wide);
    wide->stage = (struct stage){utf16_write, utf16_finish, utf16_free, output};
    wide->text = text_stage_new((struct stage_output){output.redactor, apply_masks, wide, output.depth});
    wide->big_endian = big_endian;
    wide->offset = offset;
    return &wide->stage;
}

static struct error *write_back(void *context, struct bytes chunk) {
    char **at = context;
    *at = mempcpy(*at, chunk.data, chunk.length);
    return NULL;
}

void utf16_stage_mask(struct redactor *redactor, char *text, size_t length) {
    char *at = text;
    AUTO(stage) stage = utf16_stage_new((struct stage_output){redactor, write_back, &at, 0}, false, 0);
    struct error *err = utf16_write(stage, (struct bytes){text, length});
    if (err || (err = utf16_finish(stage)))
        error_free(err); /* only a sink fails, and this one doesn't */
}
