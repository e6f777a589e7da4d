/* Quantiles of Prometheus histograms and of summaries. */
#include <math.h>

#include "expr/trend.h"
#include "facts/metrics.h"

static bool label_number(const struct facts *facts, const struct series *series, const char *key, double *number) {
    const char *text = pool_label_text(facts->pool, series->labels, key);
    return text && bytes_to_double(bytes_of(text), number) && !isnan(*number);
}

static double histogram_quantile(struct facts *facts, const char *name, const struct metric_query *query,
                                 double quantile) {
    AUTO_FREE char *bucket_name = xasprintf("%s_bucket", name);
    AUTO_FREE series_list matched = metrics_match(facts, bucket_name, query);
    AUTO_VEC(struct histogram_bucket) buckets = {0};
    vec_each(series, &matched) {
        struct histogram_bucket bucket = {.count = vec_last(&(*series)->points)->value};
        double seconds = 0;
        series_increase(*series, &bucket.count, &seconds);
        if (label_number(facts, *series, "le", &bucket.bound))
            vec_push(&buckets, bucket);
    }
    return trend_quantile(buckets.items, buckets.count, quantile);
}

static double summary_quantile(struct facts *facts, const char *name, const struct metric_query *query,
                               double quantile) {
    AUTO_FREE series_list matched = metrics_match(facts, name, query);
    double highest = NAN;
    double stated = 0;
    vec_each(series, &matched)
        if (label_number(facts, *series, "quantile", &stated) && fabs(stated - quantile) < 1e-9)
            highest = fmax(highest, vec_last(&(*series)->points)->value);
    return highest;
}

struct value metrics_quantile(struct facts *facts, const struct metric_query *query, double quantile) {
    const struct metric_source literal = {.name = query->name, .scale = 1};
    const struct metric_source *sources = metric_aliases_find(&facts->config->metric_aliases, query->name);
    if (!sources)
        sources = &literal;
    for (const struct metric_source *source = sources; source; source = source->next) {
        if (!source->name)
            continue;
        double found = histogram_quantile(facts, source->name, query, quantile);
        if (isnan(found))
            found = summary_quantile(facts, source->name, query, quantile);
        if (isfinite(found))
            return (struct value){.number = found * source->scale};
    }
    return (struct value){.missing = arena_printf(facts->arena, "no histogram %s", query->name)};
}
