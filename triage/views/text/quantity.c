#include "views/text/quantity.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

static const struct {
    const char *spellings[5];
    struct quantity one;
} units[] = {
    {{"nanoseconds", "nanosecond", "ns"}, {1e-9, DIMENSION_TIME}},
    {{"bytes", "byte", "b"}, {1, DIMENSION_SIZE}},
    {{"microseconds", "microsecond", "us", "µs"}, {1e-6, DIMENSION_TIME}},
    {{"milliseconds", "millisecond", "ms"}, {1e-3, DIMENSION_TIME}},
    {{"seconds", "second", "sec", "s"}, {1, DIMENSION_TIME}},
    {{"kilobytes", "kilobyte", "kb", "kib"}, {0x1p10, DIMENSION_SIZE}},
    {{"megabytes", "megabyte", "mb", "mib"}, {0x1p20, DIMENSION_SIZE}},
    {{"gigabytes", "gigabyte", "gb", "gib"}, {0x1p30, DIMENSION_SIZE}},
};

static struct quantity scaled(double value, struct bytes unit) {
    for (size_t i = 0; unit.length && i < COUNT_OF(units); i++) {
        for (const char *const *name = units[i].spellings; *name; name++) {
            bool same_initial = (uint8_t)(*name)[0] == tolower((uint8_t)unit.data[0]);
            if (same_initial && strlen(*name) == unit.length && strncasecmp(*name, unit.data, unit.length) == 0)
                return (struct quantity){value * units[i].one.value, units[i].one.dimension};
        }
    }
    return (struct quantity){value, DIMENSION_NONE};
}

struct quantity quantity_of(int64_t value, const char *unit) {
    return scaled((double)value, bytes_of(unit));
}

bool quantity_parse(struct bytes text, struct quantity *quantity) {
    size_t length = text.length;
    double value = 0;
    while (length && !isdigit((uint8_t)text.data[length - 1]))
        length--;
    if (!bytes_to_double(bytes_prefix(text, length), &value))
        return false;
    *quantity = scaled(value, bytes_skip(text, length));
    return quantity->dimension || length == text.length;
}

struct units_text quantity_format(int64_t value, const char *unit) {
    struct quantity quantity = quantity_of(value, unit);
    if (!value || !quantity.dimension)
        return units_number(quantity.value);
    if (quantity.dimension == DIMENSION_TIME)
        return units_seconds(quantity.value);
    return units_size(quantity.value);
}

struct units_text quantity_percent(int64_t value, int64_t total) {
    return units_percent(total ? (double)value / fabs((double)total) : 0);
}

void quantity_add_integer(struct buffer *out, int64_t value) {
    char digits[sizeof "-9223372036854775808"];
    size_t start = sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        digits[--start] = '-';
    buffer_add(out, (struct bytes){digits + start, sizeof digits - start});
}

const char *quantity_label_unit(const struct pool *pool, const struct label *label) {
    return pool_string(pool, label->unit ? label->unit : label->key);
}

const char *quantity_label_value(struct arena *arena, const struct pool *pool, const struct label *label) {
    if (label->text)
        return pool_string(pool, label->text);
    const char *unit = quantity_label_unit(pool, label);
    struct units_text number = quantity_format(label->number, unit);
    bool is_unknown_unit = label->unit && quantity_of(1, unit).dimension == DIMENSION_NONE;
    if (is_unknown_unit)
        return arena_printf(arena, "%s %s", number.text, unit);
    return arena_copy(arena, bytes_of(number.text));
}
