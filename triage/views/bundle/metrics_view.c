#include "views/bundle/metrics_view.h"

#include <math.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "views/text/sparkline.h"
#include "views/text/table.h"

enum { SPARKLINE_WIDTH = 12 };

static struct series within(struct series series, struct time_range period) {
    while (series.points.count && !time_range_contains(period, vec_last(&series.points)->time))
        series.points.count--;
    for (; series.points.count && !time_range_contains(period, series.points.items->time); series.points.count--)
        series.points.items++;
    return series;
}

static int by_name(const void *left, const void *right) {
    return strverscmp(((const struct metric_row *)left)->name, ((const struct metric_row *)right)->name);
}

metric_rows metrics_view_find(struct arena *arena, const struct pool *pool, const struct series_set *set,
                              struct regex *regex, struct time_range period) {
    metric_rows metrics = {0};
    vec_each(series, &set->all) {
        AUTO_BUFFER name = {0};
        series_add_name(&name, pool, series);
        struct metric_row metric = {arena_copy(arena, buffer_bytes(&name)), within(*series, period)};
        /* The bare name is tried too, so that "$" can end it. */
        if (metric.series.points.count && (!regex || regex_matches(regex, bytes_of(metric.name)) ||
                                           regex_matches(regex, bytes_of(pool_string(pool, series->name)))))
            vec_push(&metrics, metric);
    }
    vec_sort(&metrics, by_name);
    return metrics;
}

/* A counter only ever climbs, so its shape is that of its rate. */
static struct sparkline shape_of(const struct series *series) {
    AUTO_VEC(double) values = {0};
    for (size_t i = series->type == SERIES_COUNTER; i < series->points.count; i++) {
        struct series step = {.type = SERIES_COUNTER, .points = {&series->points.items[i ? i - 1 : 0], 2, 2}};
        double increase = NAN;
        double seconds = 1;
        if (series->type != SERIES_COUNTER)
            increase = series->points.items[i].value;
        else if (!series_increase(&step, &increase, &seconds))
            increase = NAN;
        vec_push(&values, increase / seconds);
    }
    return sparkline_of(values.items, values.count > 1 ? values.count : 0, SPARKLINE_WIDTH);
}

/* Sizes are known by their names alone, which follow Prometheus's custom nearly everywhere. */
static struct units_text value_text(const char *name, double value) {
    struct bytes rest = bytes_of(name);
    struct bytes bare = bytes_cut(&rest, '{');
    bool size = bytes_ends_with(bare, "_bytes") || bytes_ends_with(bare, "_bytes_total");
    return size && fabs(value) < 0x1p60 ? units_size(value) : units_number(value);
}

static void add_metric(struct table *table, const struct metric_row *metric) {
    const struct series *series = &metric->series;
    double low = NAN;
    double high = NAN;
    double increase = 0;
    double seconds = 0;
    vec_each(point, &series->points) {
        low = fmin(low, point->value);
        high = fmax(high, point->value);
    }
    bool rated = series->type != SERIES_GAUGE && series_increase(series, &increase, &seconds) && seconds > 0;
    bool ranged = series->points.count > 1;
    table_add(table, STYLE_PLAIN, ranged ? value_text(metric->name, low).text : "",
              ranged ? value_text(metric->name, high).text : "",
              value_text(metric->name, vec_last(&series->points)->value).text,
              rated ? value_text(metric->name, increase / seconds).text : "", shape_of(series).text, metric->name);
}

void metrics_view_print(const struct display *display, const char *target, const metric_rows *metrics) {
    static const struct table_column columns[] = {
        {.title = "min", .drop_order = 3},
        {.title = "max", .drop_order = 2},
        {.title = "last"},
        {.title = "rate/s", .drop_order = 1},
        {.align_left = true},
        {.align_left = true, .shrinks = true, .truncate = TRUNCATE_MIDDLE},
    };
    AUTO(table) table = table_new(columns, COUNT_OF(columns));
    for (size_t i = 0; i < display_rows(display, metrics->count); i++)
        add_metric(table, &metrics->items[i]);
    terminal_wrap(display->terminal, STYLE_BOLD, "metrics%s%s", *target ? " of " : "", target);
    table_print(table, display->terminal);
    display_omitted(display, metrics->count, "series");
}

void metrics_view_print_tsv(const struct display *display, const char *target, const metric_rows *metrics) {
    for (size_t i = 0; i < display_rows(display, metrics->count); i++) {
        vec_each(point, &metrics->items[i].series.points) {
            AUTO_FREE char *value = xasprintf("%.15g", point->value);
            if (strtod(value, NULL) != point->value) {
                free(value);
                value = xasprintf("%.17g", point->value);
            }
            display_fields(display, target, metrics->items[i].name,
                           point->time ? timestamp_format(point->time, TIMESTAMP_MILLISECONDS).text : "", value);
        }
    }
}
