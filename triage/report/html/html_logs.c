/* The HTML document's part for a target's log: its templates, the requests that it reports, and its rate of lines. */
#include <math.h>

#include "base/fixed_limits.h"
#include "base/timestamp.h"
#include "report/html/html_data.h"

static void add_template(cJSON *object, const struct log_template *template) {
    json_add_text(object, "text", template->text);
    json_add_text(object, "example", template->example);
    json_add_text(object, "file", template->file ? template->file : "");
    json_add_text(object, "level", log_level_name(template->level));
    cJSON_AddNumberToObject(object, "count", (double)template->count);
    cJSON_AddNumberToObject(object, "first", html_data_time(template->first));
    cJSON_AddNumberToObject(object, "last", html_data_time(template->last));
}

/* Adds the most common templates of each level, so that one fatal line is not lost among thousands of debug ones. */
static void add_templates(cJSON *list, const struct log *log, size_t limit) {
    size_t listed[LOG_LEVEL_COUNT] = {0};
    vec_each(template, &log->templates) {
        if (listed[template->level] < limit)
            add_template(json_add_object(list), template);
        listed[template->level]++;
    }
}

static void add_requests(cJSON *list, const struct log *log, size_t limit) {
    for (size_t i = 0; i < MIN(log->requests.count, limit); i++) {
        const struct log_request *request = &log->requests.items[i];
        cJSON *object = json_add_object(list);
        json_add_text(object, "method", request->method);
        json_add_text(object, "pattern", request->pattern);
        json_add_text(object, "client", request->client);
        cJSON_AddNumberToObject(object, "count", (double)request->count);
        cJSON_AddNumberToObject(object, "seconds", timestamp_seconds(request->latency));
    }
}

/* Adds lines per second, in equal steps. They cover the capture if its time is known, since a log may go back for days.
 */
static void add_rates(cJSON *object, const struct bundle *bundle, const struct log *log) {
    double start = floor(timestamp_seconds(log->first));
    double end = floor(timestamp_seconds(log->last)) + 1;
    if (bundle->start && bundle->duration > 0 && log->last >= bundle->start) {
        start = floor(timestamp_seconds(bundle->start));
        end = timestamp_seconds(bundle->start) + timestamp_seconds(bundle->duration);
    }
    double step = fmax(1, ceil((end - start) / MAX_PAGE_POINTS));
    size_t steps = 0;
    if (log->seconds.count && end > start)
        steps = (size_t)fmin(ceil((end - start) / step), MAX_PAGE_POINTS);
    double counts[LOG_LEVEL_COUNT][MAX_PAGE_POINTS] = {0};
    vec_each(second, &log->seconds) {
        double at = floor((timestamp_seconds(second->time) - start) / step);
        if (at < 0 || at >= (double)steps)
            continue;
        for (size_t level = 0; level < LOG_LEVEL_COUNT; level++)
            counts[level][(size_t)at] += second->counts[level];
    }
    cJSON_AddNumberToObject(object, "start", start);
    cJSON_AddNumberToObject(object, "step", step);
    cJSON *rates = cJSON_AddObjectToObject(object, "rates");
    AUTO_BUFFER list = {0};
    for (enum log_level level = 0; level < LOG_LEVEL_COUNT; level++) {
        for (size_t i = 0; i < steps; i++)
            html_data_push(&list, counts[level][i] / step);
        html_data_finish_list(rates, log_level_name(level), &list);
    }
}

void html_logs_add(struct html_data *data, cJSON *target) {
    const struct log *log = &data->facts->evidence->log;
    if (log_line_count(log) == 0)
        return;
    size_t limit = html_data_target_quota(data, MAX_PAGE_ROWS, 20);
    cJSON *object = cJSON_AddObjectToObject(target, "log");
    cJSON_AddNumberToObject(object, "lines", (double)log_line_count(log));
    cJSON_AddNumberToObject(object, "templateCount", (double)log->templates.count);
    cJSON_AddNumberToObject(object, "requestCount", (double)log->requests.count);
    add_templates(cJSON_AddArrayToObject(object, "templates"), log, limit);
    add_requests(cJSON_AddArrayToObject(object, "requests"), log, limit);
    add_rates(object, data->bundle, log);
}
