#include "views/bundle/metrics_view.h"

#include <ctype.h>
#include <math.h>

#include "base/timestamp.h"
#include "base/units.h"
#include "os/parallel.h"
#include "views/text/sparkline.h"
#include "views/text/table.h"

enum { SPARKLINE_WIDTH = 12 };

static struct series clip_to_range(struct series series, struct time_range range) {
    while (series.points.count && !time_range_contains(range, vec_last(&series.points)->time))
        series.points.count--;
    for (; series.points.count && !time_range_contains(range, series.points.items->time); series.points.count--)
        series.points.items++;
    return series;
}

/* strverscmp is slow, and series share long prefixes. So it starts at the first difference, or at the start of the
 * number that holds it. */
static int by_name(const void *left, const void *right) {
    const struct metric_row *a = left;
    const struct metric_row *b = right;
    size_t common = 0;
    size_t max_common = MIN(a->name_length, b->name_length);
    while (common + sizeof(uint64_t) <= max_common && memcmp(a->name + common, b->name + common, sizeof(uint64_t)) == 0)
        common += sizeof(uint64_t);
    while (common < max_common && a->name[common] == b->name[common])
        common++;
    while (common > 0 && isdigit((uint8_t)a->name[common - 1]))
        common--;
    return strverscmp(a->name + common, b->name + common);
}

metric_rows metrics_view_find(struct arena *arena, const struct pool *pool, const struct series_set *set,
                              struct regex *regex, struct time_range range) {
    metric_rows metrics = {0};
    AUTO_BUFFER name = {0};
    vec_each(series, &set->all) {
        struct series clipped = clip_to_range(*series, range);
        if (clipped.points.count == 0)
            continue;
        buffer_set_length(&name, 0);
        series_add_name(&name, pool, series);
        /* The name is also tried without its labels, so that "$" can anchor its end. */
        if (!regex || regex_matches(regex, buffer_bytes(&name)) ||
            regex_matches(regex, bytes_of(pool_string(pool, series->name))))
            vec_push(&metrics, (struct metric_row){arena_copy(arena, buffer_bytes(&name)), name.length, clipped});
    }
    parallel_sort(metrics.items, metrics.count, sizeof *metrics.items, by_name);
    return metrics;
}

/* Returns a counter's rate between two adjacent points, or NaN. */
static double rate_between(const struct series *series, size_t first) {
    struct series step = {.type = SERIES_COUNTER, .points = {&series->points.items[first], 2, 2}};
    double increase = 0;
    double seconds = 1;
    if (!series_increase(&step, &increase, &seconds))
        return NAN;
    return increase / seconds;
}

/* A counter only rises, so its sparkline shows its rate. */
static struct sparkline shape_of(const struct series *series) {
    AUTO_VEC(double) values = {0};
    if (series->type == SERIES_COUNTER) {
        for (size_t i = 0; i + 1 < series->points.count; i++)
            vec_push(&values, rate_between(series, i));
    } else {
        vec_each(point, &series->points)
            vec_push(&values, point->value);
    }
    if (values.count < 2)
        return (struct sparkline){""};
    return sparkline_of(values.items, values.count, SPARKLINE_WIDTH);
}

/* A metric is taken for a size if its name says so, as Prometheus's naming convention requires. */
static struct units_text value_text(const char *name, double value) {
    struct bytes rest = bytes_of(name);
    struct bytes bare = bytes_cut(&rest, '{');
    bool size = bytes_ends_with(bare, "_bytes") || bytes_ends_with(bare, "_bytes_total");
    if (size && fabs(value) < 0x1p60)
        return units_size(value);
    return units_number(value);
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
    struct units_text min_text = {""};
    struct units_text max_text = {""};
    struct units_text rate_text = {""};
    if (series->points.count > 1) {
        min_text = value_text(metric->name, low);
        max_text = value_text(metric->name, high);
    }
    if (series->type != SERIES_GAUGE && series_increase(series, &increase, &seconds) && seconds > 0)
        rate_text = value_text(metric->name, increase / seconds);
    struct units_text last_text = value_text(metric->name, vec_last(&series->points)->value);
    table_add(table, STYLE_PLAIN, min_text.text, max_text.text, last_text.text, rate_text.text, shape_of(series).text,
              metric->name);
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
            /* 15 digits look better, and 17 always read back as the same double. */
            char value[32];
            snprintf(value, sizeof value, "%.15g", point->value);
            if (strtod(value, NULL) != point->value)
                snprintf(value, sizeof value, "%.17g", point->value);
            display_fields(display, target, metrics->items[i].name,
                           display_time(point->time, TIMESTAMP_MILLISECONDS).text, value);
        }
    }
}
