/* Judges the conditions for one target, and remembers since when each has held. */
#pragma once

#include "watch/meter.h"

/* How one condition stands. */
struct standing {
    const struct condition *condition;
    double nearness; /* as gauge_nearness gives it */
    int64_t since;   /* on the loop's clock; 0 unless it held when that was last known */
};

struct sentry {
    struct target *target;
    struct meter *meter;
    struct standing *standings;
    size_t count;
    bool has_told_gaps;
};

struct sentry *sentry_new(struct target *target, const struct conditions *conditions);
void sentry_free(struct sentry *sentry);

void sentry_check(struct sentry *sentry);

/* Whether it holds now, and has for long enough. */
bool sentry_is_met(const struct standing *standing);

/* Orders by how soon each may be met. */
bool sentry_is_nearer(const struct standing *a, const struct standing *b);

/* Appends what the condition compares, as in "cpu = 93.0%". */
void sentry_add_readings(struct buffer *out, const struct sentry *sentry, const struct standing *standing);
