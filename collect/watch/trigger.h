/* Evaluates the conditions for one target, and remembers since when each has held. */
#pragma once

#include "watch/target_metrics.h"

struct condition_state {
    const struct condition *condition;
    double progress; /* from progress_of_condition: 1 if it holds, less if it does not, and NaN if that is unknown */
    int64_t since;   /* on the loop's clock; 0 unless it held when its value was last known */
};

struct watch_trigger {
    struct target *target;
    struct target_metrics *metrics;
    struct condition_state *states;
    size_t count;
    bool missing_reported; /* see missing_metrics.h */
};

struct watch_trigger *trigger_new(struct target *target, const struct conditions *conditions);
void trigger_free(struct watch_trigger *trigger);

/* Polls the metrics, and evaluates the conditions. They are evaluated again as each reply arrives. */
void trigger_check(struct watch_trigger *trigger);

/* Whether the condition holds now, and has held for long enough. */
bool trigger_is_met(const struct condition_state *state);

/* Whether `a` is closer to being met than `b`. */
bool trigger_is_nearer(const struct condition_state *a, const struct condition_state *b);

/* Appends the values that the condition compares, as in "cpu = 93.0%". */
void trigger_add_readings(struct buffer *out, const struct watch_trigger *trigger, const struct condition_state *state);
