#include "watch/sentry.h"

#include <math.h>

#include "expr/gauge.h"

/* A check that comes a little early must not cost a whole period. */
#define SLACK (50 * MILLISECOND)

static struct expr_world world_for(const struct sentry *sentry, const struct standing *standing, struct arena *arena) {
    struct figures *rows = arena_array(arena, struct figures, CONDITION_EARLIER + 1);
    /* While a condition holds, what is going wrong does not become the usual. */
    double until = standing->since ? timestamp_seconds(standing->since - SLACK) : INFINITY;
    for (enum figure figure = 0; figure < FIGURE_COUNT; figure++) {
        const struct track *track = meter_track(sentry->meter, figure);
        bool recalled = standing->condition->recalled & FIGURE_BIT(figure);
        rows[CONDITION_NOW].amounts[figure] = track_latest(track);
        rows[CONDITION_USUAL].amounts[figure] = recalled ? track_usual(track, until) : NAN;
        rows[CONDITION_EARLIER].amounts[figure] = track_earliest(track);
    }
    rows[CONDITION_NOW].up = meter_is_up(sentry->meter);
    struct expr_world world = meter_world(sentry->meter, arena);
    for (size_t row = CONDITION_NOW; row <= CONDITION_EARLIER; row++)
        world.rows[row] = &rows[row];
    return world;
}

/* A sick service misses some checks, so what is unknown does not break a condition's run. */
static void judge(void *context) {
    struct sentry *sentry = context;
    AUTO(arena) arena = arena_new();
    for (struct standing *each = sentry->standings; each < sentry->standings + sentry->count; each++) {
        struct expr_world world = world_for(sentry, each, arena);
        each->nearness = gauge_nearness(each->condition->expr, &world);
        if (each->nearness < 1)
            each->since = 0;
        else if (each->nearness == 1 && !each->since)
            each->since = loop_now();
    }
}

struct sentry *sentry_new(struct target *target, const struct conditions *conditions) {
    struct sentry *sentry = xmalloc(sizeof *sentry);
    *sentry = (struct sentry){.target = target,
                              .meter = meter_new(target, conditions, judge, sentry),
                              .standings = xcalloc(conditions->count, sizeof *sentry->standings),
                              .count = conditions->count};
    for (size_t i = 0; i < conditions->count; i++)
        sentry->standings[i] = (struct standing){.condition = &conditions->items[i], .nearness = NAN};
    return sentry;
}

void sentry_free(struct sentry *sentry) {
    meter_free(sentry->meter);
    free(sentry->standings);
    free(sentry);
}

void sentry_check(struct sentry *sentry) {
    meter_check(sentry->meter);
    judge(sentry);
}

static int64_t time_left(const struct standing *standing) {
    return standing->since + standing->condition->sustain - loop_now();
}

bool sentry_is_met(const struct standing *standing) {
    return standing->nearness == 1 && time_left(standing) <= SLACK;
}

bool sentry_is_nearer(const struct standing *a, const struct standing *b) {
    if (a->nearness == 1 && b->nearness == 1)
        return time_left(a) < time_left(b);
    return a->nearness > b->nearness || (isnan(b->nearness) && !isnan(a->nearness));
}

void sentry_add_readings(struct buffer *out, const struct sentry *sentry, const struct standing *standing) {
    AUTO(arena) arena = arena_new();
    struct expr_world world = world_for(sentry, standing, arena);
    gauge_add_readings(out, standing->condition->expr, &world);
}
