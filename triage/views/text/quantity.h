/* Parses and formats a profile's values, in whatever unit the profile names. */
#pragma once

#include "base/buffer.h"
#include "base/units.h"
#include "model/pool.h"

enum dimension { DIMENSION_NONE, DIMENSION_TIME, DIMENSION_SIZE };

/* A time in seconds, a size in bytes, or a plain number. */
struct quantity {
    double value;
    enum dimension dimension;
};

struct quantity quantity_of(int64_t value, const char *unit);

/* Parses "12", "10ms" or "4kb". As in pprof, a kb is 1,024 bytes. */
bool quantity_parse(struct bytes text, struct quantity *quantity);

/* Formats a time as "1.5s", a size as "8.5 MiB", and anything else as a plain number. */
struct units_text quantity_format(int64_t value, const char *unit);

/* Formats `value` as a percentage of `total`, which may be 0. */
struct units_text quantity_percent(int64_t value, int64_t total);

/* Appends the exact value in decimal. It is several times as fast as buffer_printf. */
void quantity_add_integer(struct buffer *out, int64_t value);

/* Returns a numeric label's unit. If it has none, its key is the unit, as with Go's "bytes". */
const char *quantity_label_unit(const struct pool *pool, const struct label *label);

/* Returns a label's text, or its number with its unit. */
const char *quantity_label_value(struct arena *arena, const struct pool *pool, const struct label *label);
