#include "watch/trigger.h"

#include <math.h>

#include "expr/progress.h"

/* A check that comes a little early must not cost a whole period. */
#define SLACK (50 * MILLISECOND)

static struct expr_env world_for(const struct watch_trigger *sentry, const struct condition_state *standing,
                                 struct arena *arena) {
    struct builtin_values *rows = arena_array(arena, struct builtin_values, CONDITION_EARLIER + 1);
    /* While a condition holds, what is going wrong does not become the usual. */
    double until = standing->since ? timestamp_seconds(standing->since - SLACK) : INFINITY;
    for (enum builtin_metric figure = 0; figure < BUILTIN_COUNT; figure++) {
        const struct time_series *track = target_metrics_series(sentry->meter, figure);
        bool recalled = standing->condition->history_metrics & BUILTIN_BIT(figure);
        rows[CONDITION_NOW].values[figure] = time_series_latest(track);
        rows[CONDITION_USUAL].values[figure] = recalled ? time_series_usual(track, until) : NAN;
        rows[CONDITION_EARLIER].values[figure] = time_series_earliest(track);
    }
    rows[CONDITION_NOW].up = target_metrics_is_up(sentry->meter);
    struct expr_env world = target_metrics_world(sentry->meter, arena);
    for (size_t row = CONDITION_NOW; row <= CONDITION_EARLIER; row++)
        world.rows[row] = &rows[row];
    return world;
}

/* A sick service misses some checks, so what is unknown does not break a condition's run. */
static void judge(void *context) {
    struct watch_trigger *sentry = context;
    AUTO(arena) arena = arena_new();
    for (struct condition_state *each = sentry->standings; each < sentry->standings + sentry->count; each++) {
        struct expr_env world = world_for(sentry, each, arena);
        each->nearness = progress_of_condition(each->condition->expr, &world);
        if (each->nearness < 1)
            each->since = 0;
        else if (each->nearness == 1 && !each->since)
            each->since = loop_now();
    }
}

struct watch_trigger *trigger_new(struct target *target, const struct conditions *conditions) {
    struct watch_trigger *sentry = xmalloc(sizeof *sentry);
    *sentry = (struct watch_trigger){.target = target,
                                     .meter = target_metrics_new(target, conditions, judge, sentry),
                                     .standings = xcalloc(conditions->count, sizeof *sentry->standings),
                                     .count = conditions->count};
    for (size_t i = 0; i < conditions->count; i++)
        sentry->standings[i] = (struct condition_state){.condition = &conditions->items[i], .nearness = NAN};
    return sentry;
}

void trigger_free(struct watch_trigger *sentry) {
    target_metrics_free(sentry->meter);
    free(sentry->standings);
    free(sentry);
}

void trigger_check(struct watch_trigger *sentry) {
    target_metrics_poll(sentry->meter);
    judge(sentry);
}

static int64_t time_left(const struct condition_state *standing) {
    return standing->since + standing->condition->hold_time - loop_now();
}

bool trigger_is_met(const struct condition_state *standing) {
    return standing->nearness == 1 && time_left(standing) <= SLACK;
}

bool trigger_is_nearer(const struct condition_state *a, const struct condition_state *b) {
    if (a->nearness == 1 && b->nearness == 1)
        return time_left(a) < time_left(b);
    return a->nearness > b->nearness || (isnan(b->nearness) && !isnan(a->nearness));
}

void trigger_add_readings(struct buffer *out, const struct watch_trigger *sentry,
                          const struct condition_state *standing) {
    AUTO(arena) arena = arena_new();
    struct expr_env world = world_for(sentry, standing, arena);
    progress_add_readings(out, standing->condition->expr, &world);
}
