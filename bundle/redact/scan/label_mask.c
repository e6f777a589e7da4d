#include "redact/scan/label_mask.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/ascii.h"
#include "redact/scan/window.h"

/* A watch may run for months. After this many values, a seeded hash is used in place of the serial number. */
enum { MAX_NUMBERED_VALUES = 32768 };

enum { MAX_SERIAL_DIGITS = 8, MAX_KEY_LENGTH = 256 };

void label_mask_init(struct label_serials *serials) {
    *serials = (struct label_serials){.seed = interner_seed(serials), .hashes = interner_new()};
}

void label_mask_free(struct label_serials *serials) {
    interner_free(serials->hashes);
    vec_free(&serials->by_id);
    vec_free(&serials->used_by_length);
}

/* Matches `{name=` and `",name=`. */
static bool is_prometheus_label(struct bytes before_quote) {
    if (!bytes_ends_with(before_quote, "="))
        return false;
    before_quote.length--;
    while (before_quote.length && ascii_is_word(before_quote.data[before_quote.length - 1]))
        before_quote.length--;
    before_quote = ascii_trim_end(before_quote, " ");
    return bytes_ends_with(before_quote, "{") || bytes_ends_with(before_quote, "\",");
}

/* Matches `"Name":`, and anything in an open `"Labels": {` or `"labels": {`. */
static bool is_json_label(struct bytes before_quote) {
    if (bytes_ends_with(ascii_trim_end(before_quote, " \t:"), "\"Name\""))
        return true;
    ptrdiff_t opening = bytes_find_last(before_quote, '{');
    if (opening < 0 || bytes_find_last(before_quote, '}') > opening)
        return false;
    return bytes_ends_with(ascii_trim_end(bytes_prefix(before_quote, (size_t)opening), " \t:\""), "abels");
}

/* Whether the current string ends on this line, and a colon follows it. */
static bool is_json_key(struct bytes ahead) {
    struct bytes after_quote = bytes_prefix(ahead, MAX_KEY_LENGTH);
    struct bytes rest_of_key = bytes_cut(&after_quote, '"');
    return !bytes_contains(rest_of_key, "\n") && bytes_starts_with(after_quote, ":");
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

static bool is_asterisk(char c) {
    return c == '*';
}

bool label_mask_matches(struct bytes text) {
    struct bytes serial = ascii_skip(text, is_asterisk);
    return serial.length * 2 <= text.length && serial.length <= MAX_SERIAL_DIGITS && ascii_all(serial, ascii_is_alnum);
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
    uint32_t serial = (*used)++;
    /* A one-byte mask has no room for an asterisk beside its digit, so redacting again renumbers it. None is a plain
     * asterisk, which that second pass would keep, and then also assign to another value. */
    if (value.length == 1)
        serial++;
    vec_push(&serials->by_id, serial);
    return serial;
}

void label_mask_write(struct label_serials *serials, struct bytes value, char *out) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    size_t base = sizeof digits - 1;
    uint64_t number = serial_number(serials, value);
    memset(out, '*', value.length);
    for (size_t i = 1; number && i <= MIN(value.length, MAX_SERIAL_DIGITS); i++) {
        out[value.length - i] = digits[number % base];
        number /= base;
    }
}
