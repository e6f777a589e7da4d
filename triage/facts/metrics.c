#include "facts/metrics.h"

#include <fnmatch.h>
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/records.h"

struct metric_index {
    struct interner *names, *query_keys;
    VEC(series_list) by_name;
    VEC(struct metric_reading) cached_readings;
    int64_t first_scrape; /* of any counter */
};

static void metrics_free(void *object) {
    struct metric_index *metrics = object;
    vec_each(list, &metrics->by_name)
        vec_free(list);
    vec_free(&metrics->by_name);
    vec_free(&metrics->cached_readings);
    interner_free(metrics->names);
    interner_free(metrics->query_keys);
}

struct metric_index *metrics_new(struct facts *facts) {
    struct metric_index *metrics = arena_one(facts->arena, struct metric_index);
    *metrics = (struct metric_index){.names = interner_new(), .query_keys = interner_new()};
    arena_defer(facts->arena, metrics_free, metrics);
    vec_each(series, &facts->evidence->series.all) {
        series_list *list =
            vec_at(&metrics->by_name, interner_add(metrics->names, bytes_of(pool_string(facts->pool, series->name))));
        vec_push(list, series);
        int64_t first = series->type == SERIES_COUNTER && series->points.count ? series->points.items[0].time : 0;
        if (first && (!metrics->first_scrape || first < metrics->first_scrape))
            metrics->first_scrape = first;
    }
    return metrics;
}

static bool matches_labels(const struct facts *facts, const struct series *series, const struct metric_query *query) {
    for (size_t i = 0; query && i < query->matcher_count; i++)
        if (!expr_label_matches(&query->matchers[i],
                                pool_label_text(facts->pool, series->labels, query->matchers[i].key)))
            return false;
    return series->points.count > 0;
}

series_list metrics_match(struct facts *facts, const char *name, const struct metric_query *query) {
    const struct metric_index *metrics = facts->metrics;
    series_list found = {0};
    bool wild = strchr(name, '*');
    size_t first = wild ? 0 : interner_find(metrics->names, bytes_of(name));
    for (size_t id = first; id < metrics->by_name.count && (wild || id == first); id++) {
        if (wild && fnmatch(name, interner_key(metrics->names, (uint32_t)id).data, 0) != 0)
            continue;
        vec_each(series, &metrics->by_name.items[id])
            if (matches_labels(facts, *series, query))
                vec_push(&found, *series);
    }
    return found;
}

static int by_time(const void *left, const void *right) {
    const struct point *a = left;
    const struct point *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->value, b->value);
}

/* A sparse counter that the first scrape lacks stood at zero then. */
static bool increase_of(const struct series *series, int64_t zero_at, double *increase, double *seconds) {
    const struct point *first = series->points.items;
    if (!zero_at || series->type != SERIES_COUNTER || !first || first->time <= zero_at)
        return series_increase(series, increase, seconds);
    series_increase(series, increase, seconds);
    *increase += first->value;
    *seconds = timestamp_seconds(vec_last(&series->points)->time) - timestamp_seconds(zero_at);
    return true;
}

typedef VEC(struct point) point_list;

/* Whether the bundle has other metrics of the same product: those whose names start with the same word. */
static bool has_product_of(const struct facts *facts, const char *name) {
    size_t word_length = strcspn(name, "._*");
    vec_each(series, &facts->evidence->series.all)
        if (strncmp(pool_string(facts->pool, series->name), name, word_length) == 0)
            return true;
    return false;
}

/* go-metrics leaves a counter out of each window in which it counted nothing. The series with the same prefix, such as
 * "consul.", show when those windows were. */
static void add_empty_windows(const struct facts *facts, const struct series *counter, point_list *points) {
    const char *name = pool_string(facts->pool, counter->name);
    size_t prefix_length = strcspn(name, ".") + 1;
    vec_each(series, &facts->evidence->series.all) {
        if (strncmp(pool_string(facts->pool, series->name), name, prefix_length) != 0)
            continue;
        vec_each(point, &series->points)
            vec_push(points, (struct point){point->time, 0});
    }
}

static struct metric_reading sum_series(struct facts *facts, const series_list *all,
                                        const struct metric_source *source) {
    struct arena *arena = facts->arena;
    struct metric_reading reading = {.increase = NAN, .seconds = NAN};
    AUTO_FREE point_list points = {0};
    vec_each(each, all) {
        struct series series = **each;
        series.type = source->counter && series.type == SERIES_GAUGE ? SERIES_COUNTER : series.type;
        double increase = 0;
        double seconds = 0;
        if (increase_of(&series, source->sparse ? facts->metrics->first_scrape : 0, &increase, &seconds)) {
            reading.increase = (isnan(reading.increase) ? 0 : reading.increase) + increase * source->scale;
            reading.seconds = fmax(reading.seconds, seconds);
        }
        vec_each(point, &series.points)
            if (isfinite(point->value))
                vec_push(&points, *point);
    }
    if (source->sparse && all->count && all->items[0]->type == SERIES_WINDOW)
        add_empty_windows(facts, all->items[0], &points);
    vec_sort(&points, by_time);
    double *times = arena_array(arena, double, points.count);
    double *values = arena_array(arena, double, points.count);
    size_t count = 0;
    vec_each(point, &points) {
        count += point == points.items || point->time != point[-1].time;
        times[count - 1] = timestamp_seconds(point->time);
        values[count - 1] += point->value * source->scale;
    }
    reading.times = times;
    reading.values = (struct numbers){values, count};
    return reading;
}

static struct metric_reading read_records(struct facts *facts, const struct metric_source *source) {
    struct series series = {.type = SERIES_GAUGE};
    const struct record *first = NULL;
    vec_each(record, &facts->evidence->records) {
        double value = records_match(facts, record, source->record) ? json_number(record->document, source->path) : NAN;
        if (isnan(value))
            continue;
        first = first ? first : record;
        double since = fmin(fabs(records_seconds_between(first, record)), timestamp_seconds(INT64_MAX / 16));
        vec_push(&series.points, (struct point){wrapping_add(first->time, (int64_t)(since * SECOND)), value});
    }
    struct metric_reading reading = sum_series(facts, &(series_list){(const struct series *[]){&series}, 1, 1}, source);
    vec_free(&series.points);
    return reading;
}

static struct metric_reading read_source(struct facts *facts, const struct metric_source *source,
                                         const struct metric_query *query) {
    if (!source->name)
        return read_records(facts, source);
    AUTO_FREE series_list matched = metrics_match(facts, source->name, query);
    return sum_series(facts, &matched, source);
}

static struct metric_reading read_metric(struct facts *facts, const struct metric_query *query) {
    static const double zero = 0;
    const struct metric_source own = {.name = query->name, .scale = 1};
    const struct metric_source *sources = metric_aliases_find(facts->metric_aliases, query->name);
    bool is_zero = false;
    bool from_series = false;
    for (const struct metric_source *source = sources ? sources : &own; source; source = source->next) {
        struct metric_reading reading = read_source(facts, source, query);
        if (reading.values.count)
            return reading;
        is_zero |= source->sparse && source->name && has_product_of(facts, source->name);
        from_series |= source->name != NULL;
    }
    if (is_zero)
        return (struct metric_reading){.times = &zero, .values = {&zero, 1}, .seconds = 1};
    const char *absence = from_series || !sources ? NULL : records_missing_reason(facts, sources->record);
    if (!absence || (facts->target->local && evidence_record(facts->evidence, sources->record)))
        absence = arena_printf(facts->arena, "no metric %s", query->name);
    return (struct metric_reading){.missing = absence, .increase = NAN, .seconds = NAN};
}

struct metric_reading metrics_read(struct facts *facts, const struct metric_query *query) {
    struct metric_index *metrics = facts->metrics;
    uint32_t id =
        interner_add(metrics->query_keys, query->matcher_count ? KEY_OF(query->matchers) : bytes_of(query->name));
    if (id == metrics->cached_readings.count)
        vec_push(&metrics->cached_readings, read_metric(facts, query));
    return metrics->cached_readings.items[id];
}

struct metric_reading metrics_read_name(struct facts *facts, const char *name) {
    return metrics_read(facts, &(struct metric_query){.name = name});
}
