#include "watch/series_watch.h"

#include <fnmatch.h>
#include <math.h>

#include "base/timestamp.h"
#include "expr/trend.h"

enum series_match { PART_NONE, PART_WHOLE, PART_BUCKET };

static enum series_match part_of(const struct metric_query *query, const struct pool *pool,
                                 const struct series *series) {
    const char *name = pool_string(pool, series->name);
    struct bytes rest = bytes_of(name);
    enum series_match part = fnmatch(query->name, name, 0) == 0                               ? PART_WHOLE
                             : bytes_consume(&rest, query->name) && bytes_is(rest, "_bucket") ? PART_BUCKET
                                                                                              : PART_NONE;
    for (size_t i = 0; part && i < query->matcher_count; i++)
        if (!expr_label_matches(&query->matchers[i], pool_label_text(pool, series->labels, query->matchers[i].key)))
            return PART_NONE;
    return series->points.count ? part : PART_NONE;
}

bool series_watch_finds(const struct series_watch *tap, const struct pool *pool, const struct series_set *series) {
    vec_each(each, &series->all)
        if (part_of(&tap->query, pool, each))
            return true;
    return false;
}

static void add_bound(series_watch_bounds *bounds, const char *label, double amount) {
    double bound = 0;
    if (label && bytes_to_double(bytes_of(label), &bound) && !isnan(bound))
        vec_push(bounds, (struct series_watch_bound){bound, amount});
}

void series_watch_take(struct series_watch *tap, const struct pool *pool, const struct series_set *series, double time,
                       double keep) {
    vec_free(&tap->buckets_before);
    tap->buckets_before = tap->buckets;
    tap->buckets = (series_watch_bounds){0};
    tap->quantiles.count = 0;
    const struct series *last = NULL;
    double sum = 0;
    vec_each(each, &series->all) {
        enum series_match part = part_of(&tap->query, pool, each);
        double value = part ? vec_last(&each->points)->value : 0;
        if (part == PART_BUCKET)
            add_bound(&tap->buckets, pool_label_text(pool, each->labels, "le"), value);
        if (part != PART_WHOLE)
            continue;
        add_bound(&tap->quantiles, pool_label_text(pool, each->labels, "quantile"), value);
        sum += value;
        last = each;
    }
    time_series_add(&tap->track, time, last ? sum : NAN, last && last->type == SERIES_COUNTER, keep);
    if (last && last->type == SERIES_WINDOW) {
        tap->track.increase = sum;
        tap->track.seconds = timestamp_seconds(last->window);
    }
}

static double of_histogram(const struct series_watch *tap, double quantile) {
    AUTO_VEC(struct histogram_bucket) steps = {0};
    vec_each(bucket, &tap->buckets)
        vec_push(&steps, (struct histogram_bucket){bucket->bound, bucket->amount});
    vec_each(bucket, &tap->buckets_before)
        vec_push(&steps, (struct histogram_bucket){bucket->bound, -bucket->amount});
    return trend_quantile(steps.items, steps.count, quantile);
}

double series_watch_quantile(const struct series_watch *tap, double quantile) {
    if (tap->buckets.count && tap->buckets_before.count)
        return of_histogram(tap, quantile);
    double highest = NAN;
    vec_each(stated, &tap->quantiles)
        if (fabs(stated->bound - quantile) < 1e-9)
            highest = fmax(highest, stated->amount);
    return highest;
}

void series_watch_free(struct series_watch *tap) {
    time_series_free(&tap->track);
    vec_free(&tap->buckets);
    vec_free(&tap->buckets_before);
    vec_free(&tap->quantiles);
}
