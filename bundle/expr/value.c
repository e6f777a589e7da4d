#include "expr/value.h"

#include <math.h>

#include "base/ascii.h"
#include "base/timestamp.h"
#include "base/units.h"
#include "base/vec.h"

static const struct {
    const char *name;
    int bytes, seconds; /* the exponents of a number's unit */
} types[] = {
    [TYPE_NUMBER] = {"number", 0, 0},      [TYPE_SHARE] = {"share", 0, 0},       [TYPE_BYTES] = {"bytes", 1, 0},
    [TYPE_SECONDS] = {"seconds", 0, 1},    [TYPE_DURATION] = {"duration", 0, 1}, [TYPE_RATE] = {"number/s", 0, -1},
    [TYPE_BYTE_RATE] = {"bytes/s", 1, -1}, [TYPE_MEASURE] = {"measure", 0, 0},   [TYPE_BOOLEAN] = {"boolean", 0, 0},
    [TYPE_TEXT] = {"text", 0, 0},          [TYPE_FUNCTION] = {"function", 0, 0}, [TYPE_VERSION] = {"version", 0, 0},
    [TYPE_STACK] = {"stack", 0, 0},        [TYPE_NUMBERS] = {"numbers", 0, 0},   [TYPE_SIZES] = {"sizes", 0, 0},
    [TYPE_METRIC] = {"metric", 0, 0},      [TYPE_RECORD] = {"record", 0, 0},
};

struct value value_number(double number, const char *reason) {
    return (struct value){.missing = isnan(number) ? reason : NULL, .number = number};
}

struct value value_text(const char *text, const char *reason) {
    return (struct value){.missing = text ? NULL : reason, .text = text};
}

bool value_is_number(enum value_kind type) {
    return type <= TYPE_MEASURE || type == TYPE_RECORD;
}

bool value_is_text(enum value_kind type) {
    return type == TYPE_TEXT || type == TYPE_FUNCTION || type == TYPE_VERSION || type == TYPE_RECORD;
}

static bool has_any_unit(enum value_kind type) {
    return type == TYPE_MEASURE || type == TYPE_RECORD;
}

bool value_units_agree(enum value_kind a, enum value_kind b) {
    return has_any_unit(a) || has_any_unit(b) ||
           (types[a].bytes == types[b].bytes && types[a].seconds == types[b].seconds);
}

enum value_kind value_product_kind(enum value_kind a, enum value_kind b, int power) {
    if (has_any_unit(a) || has_any_unit(b))
        return TYPE_MEASURE;
    for (enum value_kind type = TYPE_NUMBER; type < TYPE_MEASURE; type++)
        if (types[type].bytes == types[a].bytes + power * types[b].bytes &&
            types[type].seconds == types[a].seconds + power * types[b].seconds)
            return type;
    return TYPE_MEASURE;
}

const char *value_kind_name(enum value_kind type) {
    return types[type].name;
}

bool value_kind_parse(struct bytes name, enum value_kind *type) {
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (bytes_is(name, types[i].name)) {
            *type = (enum value_kind)i;
            return true;
        }
    }
    return false;
}

/* Bytes above 0x7f count, for "µs". */
static bool is_amount_char(char c) {
    return ascii_is_alnum(c) || c == '.' || c == '_' || c == '\0' || (uint8_t)c >= 0x80;
}

static bool parse_amount(struct bytes word, double *number, enum value_kind *type) {
    int64_t integer = 0;
    if (bytes_to_double(word, number)) {
        *type = TYPE_NUMBER;
    } else if (units_parse_duration(word, &integer)) {
        *type = TYPE_DURATION;
        *number = timestamp_seconds(integer);
    } else if (bytes_ends_with(word, "B") && units_parse_size(word, &integer)) {
        *type = TYPE_BYTES;
        *number = (double)integer;
    } else {
        return false;
    }
    return true;
}

bool value_consume(struct bytes *rest, double *number, enum value_kind *type) {
    struct bytes word = ascii_span(*rest, is_amount_char);
    if (!parse_amount(word, number, type) || !isfinite(*number))
        return false;
    *rest = bytes_skip(*rest, word.length);
    if (*type == TYPE_NUMBER && bytes_consume(rest, "%")) {
        *type = TYPE_SHARE;
        *number /= 100;
    } else if (bytes_starts_with(*rest, "/s") && !is_amount_char(ascii_at(*rest, 2))) {
        *type = value_product_kind(*type, TYPE_SECONDS, -1);
        *rest = bytes_skip(*rest, 2);
    }
    return true;
}

/* Consumes the next numeric component of a version. It is 0 if there are no more. */
static unsigned long take_component(const char **version) {
    if (!ascii_is_digit(**version))
        return 0;
    char *end = NULL;
    unsigned long component = strtoul(*version, &end, 10);
    if (*end == '.')
        end++;
    *version = end;
    return component;
}

static bool is_prerelease(const char *suffix) {
    return *suffix && *suffix != '+';
}

int value_compare_versions(const char *a, const char *b) {
    a += strcspn(a, "0123456789");
    b += strcspn(b, "0123456789");
    while (ascii_is_digit(*a) || ascii_is_digit(*b)) {
        unsigned long from_a = take_component(&a);
        unsigned long from_b = take_component(&b);
        if (from_a != from_b)
            return COMPARE(from_a, from_b);
    }
    if (is_prerelease(a) && is_prerelease(b))
        return COMPARE(strverscmp(a, b), 0);
    return COMPARE(is_prerelease(b), is_prerelease(a));
}

static struct units_text number_text(double number, enum value_kind type) {
    switch (type) {
    case TYPE_SHARE:
        return units_percent(number);
    case TYPE_BYTES:
    case TYPE_BYTE_RATE:
        return units_size(number);
    case TYPE_SECONDS:
        return units_seconds(number);
    case TYPE_DURATION:
        return units_duration(number);
    default:
        return units_number(number);
    }
}

static void format_number(struct buffer *out, double number, enum value_kind type) {
    buffer_add_text(out, number_text(number, type).text);
    if (type == TYPE_RATE || type == TYPE_BYTE_RATE)
        buffer_add_text(out, "/s");
}

/* Of a long list, this shows evenly spaced items, including the first and the last. */
static void format_numbers(struct buffer *out, struct numbers list, enum value_kind type) {
    enum { MAX_SHOWN = 7 };
    if (list.count == 0)
        return;
    format_number(out, list.items[0], type);
    size_t shown = MIN(list.count, MAX_SHOWN);
    for (size_t i = 1; i < shown; i++) {
        buffer_add_text(out, " → ");
        format_number(out, list.items[i * (list.count - 1) / (shown - 1)], type);
    }
}

void value_format(struct buffer *out, const struct value *value, enum value_kind type) {
    if (value_is_text(type)) {
        buffer_add_text(out, value->text);
    } else if (type == TYPE_BOOLEAN) {
        buffer_add_text(out, value->number != 0 ? "true" : "false");
    } else if (type == TYPE_STACK) {
        for (size_t i = 0; i < value->texts.count; i++) {
            if (i > 0)
                buffer_add_text(out, " ← ");
            buffer_add_text(out, value->texts.items[i]);
        }
    } else if (type == TYPE_NUMBERS || type == TYPE_SIZES) {
        format_numbers(out, value->numbers, type == TYPE_SIZES ? TYPE_BYTES : TYPE_NUMBER);
    } else {
        format_number(out, value->number, type);
    }
}
