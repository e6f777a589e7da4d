/* A profile's values for people, whatever unit the profile names. */
#pragma once

#include "base/units.h"
#include "model/pool.h"

enum dimension { DIMENSION_NONE, DIMENSION_TIME, DIMENSION_SIZE };

/* In seconds, in bytes, or as it stands. */
struct quantity {
    double value;
    enum dimension dimension;
};

struct quantity quantity_of(int64_t value, const char *unit);

/* Reads "12", "10ms" or "4kb". As in pprof, a kb is 1,024 bytes. */
bool quantity_parse(struct bytes text, struct quantity *quantity);

/* 1.5s for time, 8.5 MiB for memory, and else the plain number. */
struct units_text quantity_format(int64_t value, const char *unit);

/* `value` as a percentage of `total`, which may be 0. */
struct units_text quantity_percent(int64_t value, int64_t total);

/* A numeric label's unit. One that names none is in its key, as Go's "bytes" is. */
const char *quantity_label_unit(const struct pool *pool, const struct label *label);

/* A label's text, or its number with its unit. */
const char *quantity_label_value(struct arena *arena, const struct pool *pool, const struct label *label);
