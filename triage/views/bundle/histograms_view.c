#include "views/bundle/histograms_view.h"

#include <math.h>

#include "base/interner.h"
#include "base/units.h"
#include "expr/trend.h"
#include "views/text/table.h"

struct bucket_group {
    VEC(struct histogram_bucket) buckets;
    bool has_infinite_bound;
    double count;
};

static bool is_complete(const struct bucket_group *group) {
    return group->has_infinite_bound && group->buckets.count > 1;
}

/* Returns false if the series is not a bucket. */
static bool read_bucket(const struct pool *pool, const struct series *series, struct histogram_bucket *bucket) {
    const char *bound = pool_label_text(pool, series->labels, "le");
    if (!bound || !bytes_ends_with(bytes_of(pool_string(pool, series->name)), "_bucket"))
        return false;
    struct series counter = *series;
    counter.type = SERIES_COUNTER;
    double seconds = 0;
    if (!series_increase(&counter, &bucket->count, &seconds))
        bucket->count = vec_last(&series->points)->value;
    return bytes_to_double(bytes_of(bound), &bucket->bound) && !isnan(bucket->bound);
}

static void add_histogram_name(struct buffer *out, const struct pool *pool, const struct series *series) {
    struct bytes name = bytes_of(pool_string(pool, series->name));
    buffer_add(out, bytes_prefix(name, name.length - strlen("_bucket")));
    struct labels labels = pool_labels(pool, series->labels);
    size_t shown = 0;
    for (size_t i = 0; i < labels.count; i++) {
        const char *key = pool_string(pool, labels.items[i].key);
        if (strcmp(key, "le") == 0)
            continue;
        buffer_printf(out, "%c%s=\"%s\"", shown ? ',' : '{', key, pool_string(pool, labels.items[i].text));
        shown++;
    }
    if (shown)
        buffer_add_byte(out, '}');
}

histogram_rows histograms_view_extract(struct arena *arena, const struct pool *pool, metric_rows *metrics) {
    AUTO(interner) names = interner_new();
    AUTO_VEC(struct bucket_group) groups = {0};
    AUTO_FREE uint32_t *group_of = xcalloc(metrics->count, sizeof *group_of);
    for (size_t i = 0; i < metrics->count; i++) {
        struct histogram_bucket bucket = {0};
        group_of[i] = INTERNER_NOT_FOUND;
        if (!read_bucket(pool, &metrics->items[i].series, &bucket))
            continue;
        AUTO_BUFFER name = {0};
        add_histogram_name(&name, pool, &metrics->items[i].series);
        group_of[i] = interner_add(names, buffer_bytes(&name));
        struct bucket_group *group = vec_at(&groups, group_of[i]);
        vec_push(&group->buckets, bucket);
        if (bucket.bound == INFINITY) {
            group->has_infinite_bound = true;
            group->count = bucket.count;
        }
    }

    size_t kept = 0;
    for (size_t i = 0; i < metrics->count; i++)
        if (group_of[i] >= groups.count || !is_complete(&groups.items[group_of[i]]))
            metrics->items[kept++] = metrics->items[i];
    metrics->count = kept;

    histogram_rows histograms = {0};
    for (uint32_t id = 0; id < groups.count; id++) {
        struct bucket_group *group = &groups.items[id];
        if (is_complete(group))
            vec_push(&histograms,
                     (struct histogram_row){.name = arena_copy(arena, interner_key(names, id)),
                                            .count = group->count,
                                            .p50 = trend_quantile(group->buckets.items, group->buckets.count, 0.5),
                                            .p90 = trend_quantile(group->buckets.items, group->buckets.count, 0.9),
                                            .p99 = trend_quantile(group->buckets.items, group->buckets.count, 0.99)});
        vec_free(&group->buckets);
    }
    return histograms;
}

/* The unit comes from the name's suffix, by Prometheus's naming convention. */
static struct units_text quantile_text(const char *name, double value) {
    struct bytes rest = bytes_of(name);
    struct bytes bare = bytes_cut(&rest, '{');
    if (!isfinite(value))
        return (struct units_text){"-"};
    if (bytes_ends_with(bare, "_seconds"))
        return units_seconds(value);
    if (bytes_ends_with(bare, "_bytes") && fabs(value) < 0x1p60)
        return units_size(value);
    return units_number(value);
}

void histograms_view_print(const struct display *display, const histogram_rows *histograms) {
    static const struct table_column columns[] = {
        {.title = "count"},
        {.title = "p50"},
        {.title = "p90", .drop_order = 1},
        {.title = "p99"},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < display_rows(display, histograms->count); i++) {
        const struct histogram_row *row = &histograms->items[i];
        table_add(table, STYLE_PLAIN, units_number(row->count).text, quantile_text(row->name, row->p50).text,
                  quantile_text(row->name, row->p90).text, quantile_text(row->name, row->p99).text, row->name);
    }
    table_print(table, display->terminal);
    display_omitted(display, histograms->count, "histograms");
}
