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
        if (series->type != SERIES_COUNTER || series->points.count == 0)
            continue;
        int64_t first = series->points.items[0].time;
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

static void add_matching(const struct facts *facts, const series_list *candidates, const struct metric_query *query,
                         series_list *found) {
    vec_each(series, candidates)
        if (matches_labels(facts, *series, query))
            vec_push(found, *series);
}

series_list metrics_match(struct facts *facts, const char *name, const struct metric_query *query) {
    const struct metric_index *metrics = facts->metrics;
    series_list found = {0};
    if (!strchr(name, '*')) {
        uint32_t id = interner_find(metrics->names, bytes_of(name));
        if (id < metrics->by_name.count)
            add_matching(facts, &metrics->by_name.items[id], query, &found);
        return found;
    }
    for (uint32_t id = 0; id < metrics->by_name.count; id++)
        if (fnmatch(name, interner_key(metrics->names, id).data, 0) == 0)
            add_matching(facts, &metrics->by_name.items[id], query, &found);
    return found;
}

static int by_time(const void *left, const void *right) {
    const struct point *a = left;
    const struct point *b = right;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return COMPARE(a->value, b->value);
}

/* Like series_increase. If `zero_at` is not 0, a counter that first appears after that time is taken to have been 0
 * then. */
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

/* Whether the bundle has other metrics of the same product, which are those whose names start with the same word. */
static bool has_product_of(const struct facts *facts, const char *name) {
    size_t word_length = strcspn(name, "._*");
    vec_each(series, &facts->evidence->series.all)
        if (strncmp(pool_string(facts->pool, series->name), name, word_length) == 0)
            return true;
    return false;
}

/* go-metrics omits a counter from each window in which it counted nothing. The other series with the same prefix, such
 * as "consul.", show when those windows were. */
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
        if (source->counter && series.type == SERIES_GAUGE)
            series.type = SERIES_COUNTER;
        double increase = 0;
        double seconds = 0;
        int64_t zero_at = source->sparse ? facts->metrics->first_scrape : 0;
        if (increase_of(&series, zero_at, &increase, &seconds)) {
            if (isnan(reading.increase))
                reading.increase = 0;
            reading.increase += increase * source->scale;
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
        bool is_new_time = point == points.items || point->time != point[-1].time;
        if (is_new_time)
            count++;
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
        if (!records_match(facts, record, source->record))
            continue;
        double value = json_number(record->document, source->path);
        if (isnan(value))
            continue;
        if (!first)
            first = record;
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

static const char *missing_reason(struct facts *facts, const char *name, const struct metric_source *sources) {
    bool only_in_records = true;
    for (const struct metric_source *source = sources; source; source = source->next)
        if (source->name)
            only_in_records = false;
    if (only_in_records && !(facts->target->local && evidence_record(facts->evidence, sources->record)))
        return records_missing_reason(facts, sources->record);
    return arena_printf(facts->arena, "no metric %s", name);
}

static struct metric_reading read_metric(struct facts *facts, const struct metric_query *query) {
    static const double zero = 0;
    const struct metric_source literal = {.name = query->name, .scale = 1};
    const struct metric_source *sources = metric_aliases_find(&facts->config->metric_aliases, query->name);
    if (!sources)
        sources = &literal;
    for (const struct metric_source *source = sources; source; source = source->next) {
        struct metric_reading reading = read_source(facts, source, query);
        if (reading.values.count)
            return reading;
    }
    for (const struct metric_source *source = sources; source; source = source->next)
        if (source->sparse && source->name && has_product_of(facts, source->name))
            return (struct metric_reading){.times = &zero, .values = {&zero, 1}, .seconds = 1};
    return (struct metric_reading){
        .missing = missing_reason(facts, query->name, sources), .increase = NAN, .seconds = NAN};
}

struct metric_reading metrics_read(struct facts *facts, const struct metric_query *query) {
    struct metric_index *metrics = facts->metrics;
    /* A query with label matchers is identified by their address, which is unique to its expression. */
    struct bytes key = bytes_of(query->name);
    if (query->matcher_count)
        key = KEY_OF(query->matchers);
    uint32_t id = interner_add(metrics->query_keys, key);
    if (id == metrics->cached_readings.count)
        vec_push(&metrics->cached_readings, read_metric(facts, query));
    return metrics->cached_readings.items[id];
}

struct metric_reading metrics_read_name(struct facts *facts, const char *name) {
    return metrics_read(facts, &(struct metric_query){.name = name});
}
