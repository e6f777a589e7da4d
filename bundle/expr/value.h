/* The types and values of expressions. */
#pragma once

#include "base/buffer.h"

/* The order matters: the numeric types come first, and end with TYPE_MEASURE. */
enum value_kind {
    TYPE_NUMBER,
    TYPE_SHARE, /* 1 is 100% */
    TYPE_BYTES,
    TYPE_SECONDS,  /* an amount of time, such as CPU time */
    TYPE_DURATION, /* elapsed time in seconds, shown as "1m30s" */
    TYPE_RATE,     /* per second */
    TYPE_BYTE_RATE,
    TYPE_MEASURE, /* a number of unknown unit, such as a metric's, compatible with every unit */
    TYPE_BOOLEAN,
    TYPE_TEXT,
    TYPE_FUNCTION, /* a function name, which is shortened for display */
    TYPE_VERSION,  /* text that compares as a version number */
    TYPE_STACK,    /* a list of texts; a call stack is leaf first */
    TYPE_NUMBERS,  /* a list of numbers, oldest first */
    TYPE_SIZES,    /* a list of byte counts, oldest first */
    TYPE_METRIC,
    TYPE_RECORD, /* a value from a JSON document, usable as a number or as text */
};

struct texts {
    const char *const *items;
    size_t count;
};

struct numbers {
    const double *items;
    size_t count;
};

/* A value borrows what it points to. It has no type tag: the type is that of the expression. */
struct value {
    const char *missing; /* why there is no value; otherwise NULL */
    double number;       /* a boolean is 0 or 1 */
    const char *text;
    struct texts texts;
    struct numbers numbers;
};

static inline struct value value_boolean(bool boolean) {
    return (struct value){.number = boolean};
}

/* Whether a boolean is present and true. */
static inline bool value_is_true(struct value value) {
    return !value.missing && value.number != 0;
}

/* If the number is NaN or the text is NULL, the value is missing for `reason`. */
struct value value_number(double number, const char *reason);
struct value value_text(const char *text, const char *reason);

bool value_is_number(enum value_kind type);
bool value_is_text(enum value_kind type);

/* Whether two kinds of number can be added and compared. */
bool value_units_agree(enum value_kind a, enum value_kind b);

/* The type of a product (`power` 1) or a quotient (-1). */
enum value_kind value_product_kind(enum value_kind a, enum value_kind b, int power);

/* The names that rules use, such as "bytes" and "share". */
const char *value_kind_name(enum value_kind type);
bool value_kind_parse(struct bytes name, enum value_kind *type);

/* Consumes a number with its unit, such as "25%", "10MiB/s" or "1m30s". */
bool value_consume(struct bytes *rest, double *number, enum value_kind *type);

/* Compares as strcmp does, in this order: "v1.9.2" < "1.15.0-rc1" < "1.15" == "1.15.0+ent". */
int value_compare_versions(const char *a, const char *b);

/* Appends a value in readable form, with its unit. It must not be missing. */
void value_format(struct buffer *out, const struct value *value, enum value_kind type);
