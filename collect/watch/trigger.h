/* Judges the conditions for one target, and remembers since when each has held. */
#pragma once

#include "watch/target_metrics.h"

/* How one condition stands. */
struct condition_state {
    const struct condition *condition;
    double nearness; /* as progress_of_condition gives it */
    int64_t since;   /* on the loop's clock; 0 unless it held when that was last known */
};

struct watch_trigger {
    struct target *target;
    struct target_metrics *meter;
    struct condition_state *standings;
    size_t count;
    bool has_told_gaps;
};

struct watch_trigger *trigger_new(struct target *target, const struct conditions *conditions);
void trigger_free(struct watch_trigger *sentry);

void trigger_check(struct watch_trigger *sentry);

/* Whether it holds now, and has for long enough. */
bool trigger_is_met(const struct condition_state *standing);

/* Orders by how soon each may be met. */
bool trigger_is_nearer(const struct condition_state *a, const struct condition_state *b);

/* Appends what the condition compares, as in "cpu = 93.0%". */
void trigger_add_readings(struct buffer *out, const struct watch_trigger *sentry,
                          const struct condition_state *standing);
