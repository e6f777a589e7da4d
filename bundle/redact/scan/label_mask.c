#include "redact/scan/label_mask.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/ascii.h"

/* A watch may run for months. Past this many values, a seeded hash stands in for the serial number. */
enum { MAX_NUMBERED_VALUES = 32768, MAX_SUFFIX = 8, MAX_KEY_END = 256 };

static bool is_prometheus_label(struct bytes before_quote) {
    if (!bytes_ends_with(before_quote, "="))
        return false;
    before_quote.length--;
    while (before_quote.length && ascii_is_word(before_quote.data[before_quote.length - 1]))
        before_quote.length--;
    before_quote = ascii_trim_end(before_quote, " ");
    return bytes_ends_with(before_quote, "{") || bytes_ends_with(before_quote, "\",");
}

static bool is_json_label(struct bytes before_quote) {
    if (bytes_ends_with(ascii_trim_end(before_quote, " \t:"), "\"Name\""))
        return true;
    ptrdiff_t opening = bytes_find_last(before_quote, '{');
    if (opening < 0 || bytes_find_last(before_quote, '}') > opening)
        return false;
    return bytes_ends_with(ascii_trim_end(bytes_prefix(before_quote, (size_t)opening), " \t:\""), "abels");
}

static bool is_json_key(struct bytes ahead) {
    struct bytes rest = bytes_prefix(ahead, MAX_KEY_END);
    return !bytes_contains(bytes_cut(&rest, '"'), "\n") && bytes_starts_with(rest, ":");
}

bool label_mask_applies(struct bytes behind, struct bytes ahead) {
    ptrdiff_t quote = bytes_find_last(behind, '"');
    while (quote > 0 && behind.data[quote - 1] == '\\')
        quote = bytes_find_last(bytes_prefix(behind, (size_t)quote), '"');
    if (quote < 0 || bytes_contains(bytes_skip(behind, (size_t)quote), "\n"))
        return false;
    struct bytes before_quote = bytes_prefix(behind, (size_t)quote);
    if (is_prometheus_label(before_quote) || is_json_label(before_quote))
        return true;
    struct bytes before_key = ascii_trim_end(before_quote, " \t\r\n");
    return (bytes_ends_with(before_key, "{") || bytes_ends_with(before_key, ",")) && is_json_key(ahead);
}

static bool is_star(char c) {
    return c == '*';
}

bool label_mask_matches(struct bytes text) {
    struct bytes suffix = ascii_skip(text, is_star);
    return suffix.length * 2 <= text.length && suffix.length <= MAX_SUFFIX && ascii_all(suffix, ascii_is_alnum);
}

static uint64_t serial_number(struct label_serials *serials, struct bytes value) {
    XXH128_hash_t hash = XXH3_128bits_withSeed(value.data, value.length, serials->seed);
    uint32_t id = interner_find(serials->hashes, KEY_OF(hash));
    if (id != INTERNER_NOT_FOUND)
        return serials->by_id.items[id];
    if (serials->by_id.count == MAX_NUMBERED_VALUES)
        return hash.low64;
    interner_add(serials->hashes, KEY_OF(hash));
    uint32_t *used = vec_at(&serials->used_by_length, MIN(value.length, REDACT_LOOKAHEAD));
    /* A mask of one byte has no room for a star, by which a second pass would know it. So none is a star. */
    vec_push(&serials->by_id, *used + (value.length == 1));
    (*used)++;
    return *vec_last(&serials->by_id);
}

void label_mask_write(struct redactor *redactor, struct bytes value, char *out) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    uint64_t number = serial_number(&redactor->label_serials, value);
    memset(out, '*', value.length);
    for (size_t i = 1; number && i <= MIN(value.length, MAX_SUFFIX); i++) {
        out[value.length - i] = digits[number % (sizeof digits - 1)];
        number /= sizeof digits - 1;
    }
}
