#include "formats/common/profile_text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>

bool profile_text_next(struct profile_text *text, struct bytes *line) {
    if (!stream_line(text->in, line))
        return false;
    text->line_number++;
    text->untrimmed = *line;
    *line = bytes_trim(*line);
    return true;
}

void profile_text_reject(struct profile_text *text) {
    if (text->rejected_count == 0)
        text->first_rejected = text->line_number;
    text->rejected_count++;
}

struct error *profile_text_error(const struct profile_text *text) {
    struct error *err = stream_error(text->in);
    if (err || !text->rejected_count)
        return err;
    if (text->rejected_count == 1)
        return error_new("line %" PRIu64 " could not be read; the rest was used", text->first_rejected);
    return error_new("%" PRIu64 " lines could not be read, from line %" PRIu64 " on; the rest was used",
                     text->rejected_count, text->first_rejected);
}

struct bytes profile_text_next_in_head(struct bytes *head) {
    while (head->length) {
        struct bytes line = bytes_trim(bytes_cut(head, '\n'));
        if (line.length && line.data[0] != '#')
            return line;
    }
    return *head;
}

bool profile_text_scan(struct bytes *rest, const char *pattern, int64_t *numbers) {
    struct bytes text = *rest;
    for (; *pattern; pattern++) {
        if (*pattern == ' ')
            continue;
        text = bytes_trim(text);
        size_t length = 1;
        if (*pattern == '%') {
            while (length < text.length && isdigit((unsigned char)text.data[length]))
                length++;
            if (!bytes_to_int(bytes_prefix(text, length), numbers))
                return false;
            numbers++;
        } else if (!text.length || text.data[0] != *pattern) {
            return false;
        }
        text = bytes_skip(text, length);
    }
    *rest = bytes_trim(text);
    return true;
}

/* "name+0x1f" without its offset. */
static struct bytes without_offset(struct bytes text) {
    ptrdiff_t plus = bytes_find_last(text, '+');
    struct bytes offset = bytes_skip(text, (size_t)(plus + 1));
    uint64_t ignored = 0;
    bool has_offset = plus >= 0 && bytes_starts_with(offset, "0x") && bytes_to_hex(offset, &ignored);
    return has_offset ? bytes_prefix(text, (size_t)plus) : text;
}

bool profile_text_parse_location(struct pool *pool, struct bytes text, struct frame *frame) {
    ptrdiff_t colon = bytes_find_last(text, ':');
    int64_t line = 0;
    if (colon < 0 || !bytes_to_int(bytes_skip(text, (size_t)colon + 1), &line))
        return false;
    frame->file = bytes_starts_with(text, "??:") ? 0 : pool_add_string(pool, bytes_prefix(text, (size_t)colon));
    frame->line = (uint32_t)line;
    return true;
}

struct frame profile_text_frame(struct pool *pool, uint64_t address, struct bytes symbol, struct bytes object) {
    mapping_id mapping = 0;
    if (!bytes_is(object, "[unknown]"))
        mapping = pool_add_mapping(pool, (struct mapping){.file = pool_add_string(pool, object)});
    symbol = without_offset(symbol);
    if (!symbol.length || bytes_is(symbol, "[unknown]"))
        return *pool_frame(pool, pool_add_unnamed_frame(pool, address, mapping));
    return (struct frame){.address = address, .function = pool_add_function(pool, symbol), .mapping = mapping};
}

int64_t profile_text_to_int64(double number) {
    if (isnan(number))
        return 0;
    if (number >= 0x1p63)
        return INT64_MAX;
    if (number <= -0x1p63)
        return -INT64_MAX;
    return (int64_t)number;
}
