/* Series in both runs: a gauge by its level, and a counter by its rate. */
#include <math.h>

#include "base/timestamp.h"
#include "expr/trend.h"
#include "facts/tables/compare/changes.h"

enum { MAX_READINGS = 64 };

static bool is_integer(double number) {
    return number == round(number);
}

/* An integer gauge is taken to have Poisson noise, even if it was constant within the run. */
static bool estimate_level(const struct series *series, struct estimate *estimate) {
    double times[MAX_READINGS];
    double values[MAX_READINGS];
    size_t wanted = MIN(series->points.count, MAX_READINGS);
    size_t count = 0;
    for (size_t i = 0; i < wanted; i++) {
        struct point point = series->points.items[i * series->points.count / wanted];
        if (!isfinite(point.value))
            continue;
        times[count] = timestamp_seconds(point.time);
        values[count] = point.value;
        count++;
    }
    if (count == 0)
        return false;
    struct numbers readings = {values, count};
    struct trend trend = trend_of(times, readings);
    *estimate = (struct estimate){
        .level = trend.median,
        .variance = changes_residual_variance(readings, trend.median, trend.growth),
    };
    if (is_integer(trend.last))
        estimate->variance += fabs(trend.median);
    if (isfinite(trend.rate))
        estimate->slope = trend.rate;
    return true;
}

static bool estimate_rate(const struct series *series, struct estimate *estimate) {
    double increase = 0;
    double seconds = 0;
    if (!series_increase(series, &increase, &seconds) || !(seconds > 0))
        return false;
    AUTO_VEC(double) rates = {0};
    size_t span = series->type == SERIES_COUNTER ? 2 : 1;
    for (size_t i = 0; i + span <= series->points.count; i++) {
        struct series step = *series;
        step.points.items += i;
        step.points.count = span;
        double added = 0;
        double taken = 0;
        if (series_increase(&step, &added, &taken) && taken > 0)
            vec_push(&rates, added / taken);
    }
    double poisson = 0;
    if (is_integer(increase))
        poisson = (fabs(increase) + 1) / pow(seconds, 2);
    double between_readings = changes_variance_of_mean((struct numbers){rates.items, rates.count});
    *estimate = (struct estimate){.level = increase / seconds, .variance = fmax(poisson, between_readings)};
    return true;
}

static void add_run(struct changes *changes, struct facts *facts, enum compared_run run) {
    vec_each(series, &facts->evidence->series.all) {
        /* A source without types, such as expvar, still marks a counter by its name. */
        struct series typed = *series;
        if (typed.type == SERIES_GAUGE && bytes_ends_with(bytes_of(pool_string(facts->pool, typed.name)), "_total"))
            typed.type = SERIES_COUNTER;
        bool counter = typed.type != SERIES_GAUGE;
        if (pool_find_label(facts->pool, series->labels, "le"))
            continue;
        struct estimate estimate;
        bool has_estimate = counter ? estimate_rate(&typed, &estimate) : estimate_level(&typed, &estimate);
        if (!has_estimate)
            continue;
        AUTO_BUFFER key = {0};
        buffer_add_byte(&key, counter ? 'c' : 'g');
        series_add_name(&key, facts->pool, series);
        struct change_row *row = vec_at(&changes->rows, changes_find(changes, buffer_bytes(&key)));
        if (!row->name || (double)series->points.count < row->readings)
            row->readings = (double)series->points.count;
        row->name = arena_copy(facts->arena, bytes_skip(buffer_bytes(&key), 1));
        row->detail = pool_string(facts->pool, series->name);
        row->file = run == RUN_AFTER ? series->file : NULL;
        row->counter = counter;
        row->runs[run] = estimate;
        row->seen[run] = true;
    }
}

/* A counter appears when it first counts, so one that a run lacks was 0 there. That is assumed only if both runs share
 * another series of the same name. Otherwise its labels may name the host, or one version may not have it. */
static void drop_unmatched(struct changes *changes) {
    AUTO(interner) shared = interner_new();
    vec_each(row, &changes->rows)
        if (row->seen[RUN_BEFORE] && row->seen[RUN_AFTER])
            interner_add(shared, bytes_of(row->detail));
    vec_each(row, &changes->rows) {
        bool at_zero = row->counter && interner_find(shared, bytes_of(row->detail)) != INTERNER_NOT_FOUND;
        if (row->seen[RUN_BEFORE] != row->seen[RUN_AFTER] && !at_zero)
            row->name = NULL;
    }
}

static struct rows make_metrics(struct facts *facts) {
    if (!facts->baseline)
        return (struct rows){.missing = changes_missing_reason(facts, NULL)};
    if (facts->evidence->series.all.count == 0)
        return facts_absent(facts, "metrics", "metrics");
    if (facts->baseline->evidence->series.all.count == 0)
        return facts_missing(facts, "the baseline has no metrics");
    struct changes changes = {0};
    for (enum compared_run run = 0; run < RUN_COUNT; run++)
        add_run(&changes, changes_facts_of(facts, run), run);
    drop_unmatched(&changes);
    return changes_finish(facts, &changes);
}

static const struct schema_column columns[] = {
    COLUMN(change_row, name, TYPE_TEXT, "the series, with its labels"),
    CHANGE_COLUMN("family", detail, TYPE_TEXT, "its name alone"),
    COLUMN(change_row, counter, TYPE_BOOLEAN, "whether it is a counter, so that its values are per second"),
    CHANGE_COLUMNS(TYPE_MEASURE, "a gauge's median or a counter's rate"),
    CHANGE_SLOPES(TYPE_MEASURE),
    COLUMN(change_row, readings, TYPE_NUMBER, "how many points it has, in the run that has fewer"),
    {0},
};

const struct fact_table changes_metrics_table = {
    .schema = {"changes.metrics", "series, against the baseline", sizeof(struct change_row), columns},
    .make = make_metrics,
};
