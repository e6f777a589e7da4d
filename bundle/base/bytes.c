#include "base/bytes.h"

#include <float.h>

#include "base/alloc.h"

static bool is_space(char byte) {
    return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

ptrdiff_t bytes_find(struct bytes text, const char *needle) {
    if (text.length == 0)
        return -1;
    if (!*needle)
        return 0;
    /* memmem's setup costs more than searching a short line, and most lines lack even the first byte. */
    const char *found = memchr(text.data, *needle, text.length);
    if (!found)
        return -1;
    struct bytes rest = bytes_skip(text, (size_t)(found - text.data));
    if (!bytes_starts_with(rest, needle))
        found = memmem(found, rest.length, needle, strlen(needle));
    return found ? found - text.data : -1;
}

ptrdiff_t bytes_find_last(struct bytes text, char byte) {
    if (text.length == 0)
        return -1;
    const char *found = memrchr(text.data, byte, text.length);
    return found ? found - text.data : -1;
}

static struct bytes trim_start(struct bytes text) {
    size_t spaces = 0;
    while (spaces < text.length && is_space(text.data[spaces]))
        spaces++;
    return bytes_skip(text, spaces);
}

struct bytes bytes_trim(struct bytes text) {
    while (text.length && is_space(text.data[text.length - 1]))
        text.length--;
    return trim_start(text);
}

struct bytes bytes_cut(struct bytes *rest, char separator) {
    struct bytes before = *rest;
    if (before.length == 0)
        return before;
    const char *found = memchr(before.data, separator, before.length);
    if (found)
        before.length = (size_t)(found - before.data);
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
    int64_t result = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9)
            return false;
        if (__builtin_mul_overflow(result, 10, &result))
            return false;
        if (__builtin_add_overflow(result, sign * digit, &result))
            return false;
    }
    *value = result;
    return text.length > 0;
}

/* Returns -1 for any other character. */
static int hex_digit_value(char c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    if (c >= 'a' && c <= 'f')
        return c - 'a' + 10;
    if (c >= 'A' && c <= 'F')
        return c - 'A' + 10;
    return -1;
}

bool bytes_to_hex(struct bytes text, uint64_t *value) {
    bytes_consume(&text, "0x");
    uint64_t result = 0;
    for (size_t i = 0; i < text.length; i++) {
        int digit = hex_digit_value(text.data[i]);
        if (digit < 0 || result > UINT64_MAX / 16)
            return false;
        result = result * 16 + (uint64_t)digit;
    }
    *value = result;
    return text.length > 0;
}

/* Clinger's fast path, for plain decimals such as "12" and "0.25". With at most 15 digits, both the digits and the
 * power of ten are exact doubles, so one division gives the correctly rounded result that strtod would. */
static bool parse_short_decimal(struct bytes text, double *value) {
    enum { MAX_DIGITS = 15 };
    if (FLT_EVAL_METHOD != 0 || text.length == 0 || text.length > MAX_DIGITS)
        return false;
    int64_t digits = 0;
    int64_t divisor = 1;
    bool after_point = false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.data[i];
        if (c == '.' && i > 0 && !after_point) {
            after_point = true;
            continue;
        }
        if (c < '0' || c > '9')
            return false;
        digits = digits * 10 + (c - '0');
        if (after_point)
            divisor *= 10;
    }
    *value = (double)digits / (double)divisor;
    return true;
}

bool bytes_to_double(struct bytes text, double *value) {
    if (parse_short_decimal(text, value))
        return true;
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
