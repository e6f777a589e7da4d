#include "base/units.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/ascii.h"

struct unit_suffix {
    const char *name;
    double factor;
};

static const struct unit_suffix time_suffixes[] = {
    {"ns", 1}, {"us", 1e3}, {"µs", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {0},
};

static const struct unit_suffix size_suffixes[] = {
    {"", 1},         {"B", 1},        {"kB", 1e3},     {"MB", 1e6},     {"GB", 1e9},
    {"TB", 1e12},    {"K", 0x1p10},   {"M", 0x1p20},   {"G", 0x1p30},   {"T", 0x1p40},
    {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}, {0},
};

static bool is_number_char(char c) {
    return ascii_is_digit(c) || c == '.';
}

static bool is_suffix_char(char c) {
    return !is_number_char(c);
}

static struct bytes take_span(struct bytes *rest, bool (*in_class)(char)) {
    struct bytes span = ascii_span(*rest, in_class);
    *rest = bytes_skip(*rest, span.length);
    return span;
}

/* Consumes a number with one of the suffixes, and adds its value to `sum`. */
static bool take_amount(struct bytes *rest, const struct unit_suffix *suffixes,
                        int (*compare)(const char *, const char *, size_t), double *sum) {
    double number = 0;
    if (!bytes_to_double(take_span(rest, is_number_char), &number))
        return false;
    struct bytes name = bytes_trim(take_span(rest, is_suffix_char));
    for (const struct unit_suffix *suffix = suffixes; suffix->name; suffix++) {
        if (strlen(suffix->name) == name.length && compare(suffix->name, name.data, name.length) == 0) {
            *sum += number * suffix->factor;
            return *sum < 0x1p62;
        }
    }
    return false;
}

bool units_parse_duration(struct bytes text, int64_t *duration) {
    double sum = 0;
    if (!bytes_is(text, "0")) {
        do {
            if (!take_amount(&text, time_suffixes, strncmp, &sum))
                return false;
        } while (text.length);
    }
    *duration = llround(sum);
    return true;
}

bool units_parse_size(struct bytes text, int64_t *size) {
    double sum = 0;
    if (!take_amount(&text, size_suffixes, strncasecmp, &sum) || text.length)
        return false;
    *size = llround(sum);
    return true;
}

PRINTF_LIKE(1, 2) static struct units_text format_text(const char *format, ...) {
    struct units_text out;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(out.text, sizeof out.text, format, arguments);
    va_end(arguments);
    return out;
}

/* Writes `digits` backwards from `end`, with the last `decimals` after the point. Returns where the text starts. */
static char *put_digits(char *end, uint64_t digits, int decimals, bool group_thousands) {
    for (int place = -decimals; digits || place <= 0; place++) {
        if (place == 0 && decimals > 0)
            *--end = '.';
        else if (group_thousands && place > 0 && place % 3 == 0)
            *--end = ',';
        *--end = (char)('0' + digits % 10);
        digits /= 10;
    }
    return end;
}

static struct units_text format_digits(bool negative, uint64_t digits, int decimals, bool group_thousands,
                                       const char *suffix) {
    struct units_text scratch = {0};
    char *start = put_digits(scratch.text + sizeof scratch.text - 1, digits, decimals, group_thousands);
    if (negative)
        *--start = '-';
    struct units_text out = {0};
    memcpy(stpcpy(out.text, start), suffix, strlen(suffix) + 1);
    return out;
}

/* printf is slow for a table of thousands of numbers. It still handles NaN, huge values and near ties in rounding. */
struct units_text units_fixed(double number, int decimals, const char *suffix) {
    static const double scales[] = {1, 10, 100};
    double scaled = fabs(number) * scales[decimals];
    if (!(scaled < 1e9) || fabs(scaled - (double)(int64_t)scaled - 0.5) < 1e-6)
        return format_text("%.*f%s", decimals, number, suffix);
    return format_digits(signbit(number), (uint64_t)(int64_t)(scaled + 0.5), decimals, false, suffix);
}

struct units_text units_size(double bytes) {
    static const char *const names[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB"};
    size_t unit = 0;
    while (fabs(bytes) >= 1023.5 && unit + 1 < COUNT_OF(names)) {
        bytes /= 1024;
        unit++;
    }
    int decimals = unit > 0 && fabs(bytes) < 99.95 ? 1 : 0;
    return units_fixed(bytes, decimals, names[unit]);
}

struct units_text units_seconds(double seconds) {
    double size = fabs(seconds);
    if (size == 0)
        return format_text("0s");
    if (size < 0.9995e-6)
        return format_text("%.0fns", seconds * 1e9);
    if (size < 0.9995e-3)
        return format_text("%.3gµs", seconds * 1e6);
    if (size < 0.9995)
        return format_text("%.3gms", seconds * 1e3);
    return units_fixed(seconds, 1, "s");
}

struct units_text units_duration(double seconds) {
    static const struct {
        int64_t seconds, next_seconds;
        char name, next_name;
    } steps[] = {{86400, 3600, 'd', 'h'}, {3600, 60, 'h', 'm'}, {60, 1, 'm', 's'}};
    if (!(seconds >= 1 && seconds < 1e15))
        return units_seconds(seconds);
    int64_t whole = llround(seconds);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        long long large = whole / steps[i].seconds;
        long long small = whole % steps[i].seconds / steps[i].next_seconds;
        if (large && small)
            return format_text("%lld%c%lld%c", large, steps[i].name, small, steps[i].next_name);
        if (large)
            return format_text("%lld%c", large, steps[i].name);
    }
    return format_text("%.2gs", seconds);
}

struct units_text units_percent(double share) {
    return units_fixed(share * 100, 1, "%");
}

struct units_text units_number(double number) {
    double size = fabs(number);
    if (!(size < 1e18) || (size > 0 && size < 0.01))
        return format_text("%.3g", number);
    if (size < 99.95 && number != round(number))
        return units_fixed(number, size < 0.995 ? 2 : 1, "");
    return format_digits(number < 0, (uint64_t)rint(size), 0, true, "");
}
