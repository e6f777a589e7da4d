/* The HTML document's part for a target's metrics: the common ones that the page charts, and its own that changed. */
#include <math.h>

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "facts/metrics.h"
#include "report/html/html_data.h"
#include "views/text/quantity.h"

enum { MAX_SERIES_PER_NAME = 12 };

/* These names are from rules/metrics.yaml and from Go traces. web/src/charts.ts says where each is drawn. */
static const char *const common_names[] = {
    "cpu_seconds",
    "cpu_quota",
    "throttled_seconds",
    "rss",
    "go_memory",
    "go_collections",
    "descriptors",
    "sockets",
    "threads",
    "host_idle",
    "host_iowait",
    "host_steal",
    "cores",
    "host_memory",
    "host_available",
    "cpu_stalled",
    "memory_stalled",
    "io_stalled",
    "go_trace_running_goroutines",
    "go_trace_runnable_goroutines",
    "go_trace_syscall_goroutines",
    "go_trace_assisting_goroutines",
    "go_trace_heap_bytes",
    "go_trace_heap_goal_bytes",
    "go_trace_gc_pause_seconds",
    "managed_heap",
    "live_heap",
    "pool_threads",
    "pool_queue",
};

static void add_points(cJSON *object, const double *times, const double *values, size_t count) {
    AUTO_BUFFER time_list = {0};
    AUTO_BUFFER value_list = {0};
    size_t kept = MIN(count, MAX_PAGE_POINTS);
    for (size_t i = 0; i < kept; i++) {
        size_t at = html_data_sample_index(i, kept, count);
        html_data_push(&time_list, times[at]);
        html_data_push(&value_list, values[at]);
    }
    html_data_finish_list(object, "times", &time_list);
    html_data_finish_list(object, "values", &value_list);
}

static void add_common(struct html_data *data, cJSON *metrics) {
    for (size_t i = 0; i < COUNT_OF(common_names); i++) {
        struct metric_reading reading = metrics_read_name(data->facts, common_names[i]);
        if (reading.values.count)
            add_points(cJSON_AddObjectToObject(metrics, common_names[i]), reading.times, reading.values.items,
                       reading.values.count);
    }
}

static bool has_changed(const struct series *series) {
    if (series->points.count < 2)
        return false;
    double unchanged = series->type == SERIES_WINDOW ? 0 : series->points.items[0].value;
    vec_each(point, &series->points)
        if (isfinite(point->value) && point->value != unchanged)
            return true;
    return false;
}

static void add_series(cJSON *object, struct facts *facts, const struct series *series) {
    AUTO(arena) scratch = arena_new();
    AUTO_BUFFER text = {0};
    struct labels labels = pool_labels(facts->pool, series->labels);
    for (size_t i = 0; i < labels.count; i++)
        buffer_printf(&text, "%s%s=%s", i ? " " : "", pool_string(facts->pool, labels.items[i].key),
                      quantity_label_value(scratch, facts->pool, &labels.items[i]));
    json_add_text(object, "name", pool_string(facts->pool, series->name));
    json_add_text(object, "labels", buffer_text(&text));
    cJSON_AddBoolToObject(object, "counter", series->type == SERIES_COUNTER);
    cJSON_AddNumberToObject(object, "window", series->type == SERIES_WINDOW ? timestamp_seconds(series->window) : 0);
    double *times = arena_array(scratch, double, series->points.count);
    double *values = arena_array(scratch, double, series->points.count);
    size_t count = 0;
    vec_each(point, &series->points) {
        if (!isfinite(point->value))
            continue;
        times[count] = html_data_time(point->time);
        values[count] = point->value;
        count++;
    }
    add_points(object, times, values, count);
}

void html_timelines_add(struct html_data *data, cJSON *target) {
    add_common(data, cJSON_AddObjectToObject(target, "metrics"));
    cJSON *list = cJSON_AddArrayToObject(target, "series");
    AUTO(interner) names = interner_new();
    AUTO_VEC(size_t) count_of_name = {0};
    size_t quota = html_data_target_quota(data, MAX_PAGE_SERIES, 20);
    size_t omitted = 0;
    vec_each(series, &data->facts->evidence->series.all) {
        if (!has_changed(series) || pool_find_label(data->facts->pool, series->labels, "le"))
            continue;
        size_t *listed = vec_at(&count_of_name, interner_add(names, KEY_OF(series->name)));
        if (quota == 0 || *listed == MAX_SERIES_PER_NAME) {
            omitted++;
            continue;
        }
        (*listed)++;
        quota--;
        add_series(json_add_object(list), data->facts, series);
    }
    cJSON_AddNumberToObject(target, "seriesLeftOut", (double)omitted);
}
