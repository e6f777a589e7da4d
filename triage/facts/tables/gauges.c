/* The gauges that keep growing. One that counts a queue or a cache may explain a heap that grows with it. */
#include "base/timestamp.h"
#include "facts/sites.h"
#include "facts/tables/tables.h"

struct gauge_row {
    const char *name, *file;
    struct trend trend;
    bool growing;
    struct numbers values;
};

static int by_name(const void *left, const void *right) {
    return strcmp(((const struct gauge_row *)left)->name, ((const struct gauge_row *)right)->name);
}

static struct rows make_gauges(struct facts *facts) {
    AUTO_VEC(struct gauge_row) rows = {0};
    vec_each(series, &facts->evidence->series.all) {
        size_t count = series->points.count;
        if (series->type != SERIES_GAUGE || !count ||
            series->points.items[count - 1].value <= series->points.items[0].value)
            continue;
        AUTO_FREE double *times = xcalloc(count, sizeof *times);
        double *values = arena_array(facts->arena, double, count);
        for (size_t i = 0; i < count; i++) {
            times[i] = timestamp_seconds(series->points.items[i].time);
            values[i] = series->points.items[i].value;
        }
        struct gauge_row row = {.file = series->file, .values = {values, count}};
        row.trend = trend_of(times, row.values);
        row.growing = trend_is_growing(&row.trend, &facts->weights->trend);
        if (!row.growing)
            continue;
        AUTO_BUFFER name = {0};
        series_add_name(&name, facts->pool, series);
        row.name = arena_copy(facts->arena, buffer_bytes(&name));
        vec_push(&rows, row);
    }
    vec_sort(&rows, by_name);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(gauge_row, name, TYPE_TEXT, "the series' name and labels"),
    TREND_COLUMNS(gauge_row, TYPE_MEASURE, TYPE_MEASURE, "its value"),
    COLUMN(gauge_row, values, TYPE_NUMBERS, "its readings"),
    COLUMN(gauge_row, file, TYPE_TEXT, "the first file that has it"),
    {0},
};

const struct fact_table gauges_table = {
    .schema = {"gauges.growing", "the gauges that keep growing, by name", sizeof(struct gauge_row), columns},
    .make = make_gauges,
};
