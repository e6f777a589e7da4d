#include "watch/series_watch.h"

#include <fnmatch.h>
#include <math.h>

#include "base/timestamp.h"
#include "expr/trend.h"

enum series_match { SERIES_MATCH_NONE, SERIES_MATCH_VALUE, SERIES_MATCH_BUCKET };

static enum series_match match_name(const char *pattern, const char *name) {
    if (fnmatch(pattern, name, 0) == 0)
        return SERIES_MATCH_VALUE;
    struct bytes rest = bytes_of(name);
    if (bytes_consume(&rest, pattern) && bytes_is(rest, "_bucket"))
        return SERIES_MATCH_BUCKET;
    return SERIES_MATCH_NONE;
}

static enum series_match match_series(const struct metric_query *query, const struct pool *pool,
                                      const struct series *series) {
    enum series_match match = match_name(query->name, pool_string(pool, series->name));
    if (match == SERIES_MATCH_NONE || !series->points.count)
        return SERIES_MATCH_NONE;
    for (size_t i = 0; i < query->matcher_count; i++)
        if (!expr_label_matches(&query->matchers[i], pool_label_text(pool, series->labels, query->matchers[i].key)))
            return SERIES_MATCH_NONE;
    return match;
}

bool series_watch_is_present(const struct series_watch *watch, const struct pool *pool, const struct series_set *set) {
    vec_each(series, &set->all)
        if (match_series(&watch->query, pool, series) != SERIES_MATCH_NONE)
            return true;
    return false;
}

/* `label` is the text of `le` or `quantile`, or NULL. */
static void add_bound(series_watch_bounds *bounds, const char *label, double value) {
    double bound = 0;
    if (label && bytes_to_double(bytes_of(label), &bound) && !isnan(bound))
        vec_push(bounds, (struct series_watch_bound){bound, value});
}

void series_watch_update(struct series_watch *watch, const struct pool *pool, const struct series_set *set, double time,
                         double keep) {
    vec_free(&watch->previous_buckets);
    watch->previous_buckets = watch->buckets;
    watch->buckets = (series_watch_bounds){0};
    watch->quantiles.count = 0;
    const struct series *last = NULL;
    double sum = 0;
    vec_each(series, &set->all) {
        enum series_match match = match_series(&watch->query, pool, series);
        if (match == SERIES_MATCH_NONE)
            continue;
        double value = vec_last(&series->points)->value;
        if (match == SERIES_MATCH_BUCKET) {
            add_bound(&watch->buckets, pool_label_text(pool, series->labels, "le"), value);
            continue;
        }
        add_bound(&watch->quantiles, pool_label_text(pool, series->labels, "quantile"), value);
        sum += value;
        last = series;
    }
    if (!last) {
        time_series_add(&watch->history, time, NAN, false, keep);
        return;
    }
    time_series_add(&watch->history, time, sum, last->type == SERIES_COUNTER, keep);
    if (last->type == SERIES_WINDOW) { /* a go-metrics value is already the increase over its window */
        watch->history.increase = sum;
        watch->history.seconds = timestamp_seconds(last->window);
    }
}

/* trend_quantile adds up the buckets with the same bound, so the previous counts are passed negated. */
static double histogram_quantile(const struct series_watch *watch, double quantile) {
    AUTO_VEC(struct histogram_bucket) buckets = {0};
    vec_each(bucket, &watch->buckets)
        vec_push(&buckets, (struct histogram_bucket){bucket->bound, bucket->value});
    vec_each(bucket, &watch->previous_buckets)
        vec_push(&buckets, (struct histogram_bucket){bucket->bound, -bucket->value});
    return trend_quantile(buckets.items, buckets.count, quantile);
}

double series_watch_quantile(const struct series_watch *watch, double quantile) {
    if (watch->buckets.count && watch->previous_buckets.count)
        return histogram_quantile(watch, quantile);
    double max = NAN;
    vec_each(reported, &watch->quantiles)
        if (fabs(reported->bound - quantile) < 1e-9)
            max = fmax(max, reported->value);
    return max;
}

void series_watch_free(struct series_watch *watch) {
    time_series_free(&watch->history);
    vec_free(&watch->buckets);
    vec_free(&watch->previous_buckets);
    vec_free(&watch->quantiles);
}
