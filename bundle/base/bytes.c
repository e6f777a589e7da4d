#include "base/bytes.h"

#include "base/alloc.h"

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

ptrdiff_t bytes_find(struct bytes whole, const char *needle) {
    /* memmem builds a table first, which costs more than a short line's search. Most lack even the first byte. */
    const char *from = whole.length && *needle ? memchr(whole.data, *needle, whole.length) : whole.data;
    if (!whole.length || !from)
        return -1;
    struct bytes rest = bytes_skip(whole, (size_t)(from - whole.data));
    const char *found = bytes_starts_with(rest, needle) ? from : memmem(from, rest.length, needle, strlen(needle));
    return found ? found - whole.data : -1;
}

ptrdiff_t bytes_find_last(struct bytes whole, char byte) {
    const char *found = whole.length ? memrchr(whole.data, byte, whole.length) : NULL;
    return found ? found - whole.data : -1;
}

static struct bytes trim_start(struct bytes whole) {
    size_t spaces = 0;
    while (spaces < whole.length && is_space(whole.data[spaces]))
        spaces++;
    return bytes_skip(whole, spaces);
}

struct bytes bytes_trim(struct bytes whole) {
    while (whole.length && is_space(whole.data[whole.length - 1]))
        whole.length--;
    return trim_start(whole);
}

struct bytes bytes_cut(struct bytes *rest, char separator) {
    const char *found = rest->length ? memchr(rest->data, separator, rest->length) : NULL;
    struct bytes before = found ? bytes_prefix(*rest, (size_t)(found - rest->data)) : *rest;
    *rest = bytes_skip(*rest, before.length + 1);
    return before;
}

struct bytes bytes_word(struct bytes *rest) {
    struct bytes text = trim_start(*rest);
    size_t length = 0;
    while (length < text.length && !is_space(text.data[length]))
        length++;
    *rest = bytes_skip(text, length);
    return bytes_prefix(text, length);
}

struct bytes bytes_base_name(struct bytes path) {
    return bytes_skip(path, (size_t)(bytes_find_last(path, '/') + 1));
}

bool bytes_to_int(struct bytes text, int64_t *value) {
    int sign = bytes_consume(&text, "-") ? -1 : 1;
    int64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, sign * digit, &sum))
            return false;
    }
    *value = sum;
    return text.length > 0;
}

bool bytes_to_hex(struct bytes text, uint64_t *value) {
    bytes_consume(&text, "0x");
    uint64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        char byte = text.data[i];
        int letter = (byte | 0x20) - 'a';
        int digit = byte >= '0' && byte <= '9' ? byte - '0' : letter >= 0 && letter < 6 ? letter + 10 : -1;
        if (digit < 0 || sum >> 60)
            return false;
        sum = sum << 4 | (uint64_t)digit;
    }
    *value = sum;
    return text.length > 0;
}

bool bytes_to_double(struct bytes text, double *value) {
    char copy[64];
    if (text.length == 0 || text.length >= sizeof copy || is_space(text.data[0]))
        return false;
    memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    char *end = NULL;
    *value = strtod(copy, &end);
    return end == copy + text.length;
}

char *bytes_dup(struct bytes text) {
    char *copy = xmalloc(text.length + 1);
    if (text.length)
        memcpy(copy, text.data, text.length);
    copy[text.length] = '\0';
    return copy;
}
