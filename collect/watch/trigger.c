#include "watch/trigger.h"

#include <math.h>

#include "expr/progress.h"

/* So that a check that comes slightly early does not delay the trigger by a whole period. */
#define TOLERANCE (50 * MILLISECOND)

static struct expr_env make_env(const struct watch_trigger *trigger, const struct condition_state *state,
                                struct arena *arena) {
    struct builtin_values *rows = arena_array(arena, struct builtin_values, CONDITION_EARLIER + 1);
    /* While a condition holds, the abnormal readings must not become the usual value. */
    double usual_until = INFINITY;
    if (state->since)
        usual_until = timestamp_seconds(state->since - TOLERANCE);
    for (enum builtin_metric metric = 0; metric < BUILTIN_COUNT; metric++) {
        const struct time_series *series = target_metrics_series(trigger->metrics, metric);
        rows[CONDITION_NOW].values[metric] = time_series_latest(series);
        rows[CONDITION_EARLIER].values[metric] = time_series_earliest(series);
        rows[CONDITION_USUAL].values[metric] = NAN;
        if (state->condition->history_metrics & BUILTIN_BIT(metric))
            rows[CONDITION_USUAL].values[metric] = time_series_usual(series, usual_until);
    }
    rows[CONDITION_NOW].up = target_metrics_is_up(trigger->metrics);
    struct expr_env env = target_metrics_env(trigger->metrics, arena);
    for (size_t row = CONDITION_NOW; row <= CONDITION_EARLIER; row++)
        env.rows[row] = &rows[row];
    return env;
}

/* A sick service misses some checks, so an unknown result leaves `since` as it is. */
static void evaluate(void *context) {
    struct watch_trigger *trigger = context;
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < trigger->count; i++) {
        struct condition_state *state = &trigger->states[i];
        struct expr_env env = make_env(trigger, state, arena);
        state->progress = progress_of_condition(state->condition->expr, &env);
        if (state->progress < 1)
            state->since = 0;
        else if (state->progress == 1 && !state->since)
            state->since = loop_now();
    }
}

struct watch_trigger *trigger_new(struct target *target, const struct conditions *conditions) {
    struct watch_trigger *trigger = xmalloc(sizeof *trigger);
    *trigger = (struct watch_trigger){
        .target = target,
        .metrics = target_metrics_new(target, conditions, evaluate, trigger),
        .states = xcalloc(conditions->count, sizeof *trigger->states),
        .count = conditions->count,
    };
    for (size_t i = 0; i < conditions->count; i++)
        trigger->states[i] = (struct condition_state){.condition = &conditions->items[i], .progress = NAN};
    return trigger;
}

void trigger_free(struct watch_trigger *trigger) {
    target_metrics_free(trigger->metrics);
    free(trigger->states);
    free(trigger);
}

void trigger_check(struct watch_trigger *trigger) {
    target_metrics_poll(trigger->metrics);
    evaluate(trigger);
}

static int64_t time_left(const struct condition_state *state) {
    return state->since + state->condition->hold_time - loop_now();
}

bool trigger_is_met(const struct condition_state *state) {
    return state->progress == 1 && time_left(state) <= TOLERANCE;
}

bool trigger_is_nearer(const struct condition_state *a, const struct condition_state *b) {
    if (a->progress == 1 && b->progress == 1)
        return time_left(a) < time_left(b);
    if (isnan(b->progress))
        return !isnan(a->progress);
    return a->progress > b->progress;
}

void trigger_add_readings(struct buffer *out, const struct watch_trigger *trigger,
                          const struct condition_state *state) {
    AUTO(arena) arena = arena_new();
    struct expr_env env = make_env(trigger, state, arena);
    progress_add_readings(out, state->condition->expr, &env);
}
