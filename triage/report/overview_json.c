/* The overview as JSON. */
#include "report/overview.h"

enum { MAX_REQUESTS = 100, MAX_EVENTS = 200 };

static void add_sites(cJSON *array, const overview_sites *sites, const char *amount_key) {
    vec_each(site, sites) {
        cJSON *item = json_add_object(array);
        json_add_text(item, "target", site->target);
        json_add_text(item, "function", site->function);
        json_add_text(item, "operation", site->operation);
        if (site->wait)
            json_add_text(item, "wait", site->wait);
        display_add_measure(item, amount_key, site->amount);
        display_add_measure(item, "share", site->share);
    }
}

static void add_process(cJSON *item, const struct overview_process *process) {
    json_add_text(item, "target", process->target);
    json_add_text(item, "name", process->name);
    json_add_text(item, "role", process->role);
    display_add_measure(item, "pid", process->pid);
    display_add_measure(item, "process_count", process->process_count);
    display_add_measure(item, "cores", process->cores);
    display_add_measure(item, "rss_bytes", process->rss);
    display_add_measure(item, "heap_bytes", process->heap);
    display_add_measure(item, "goroutines", process->goroutines);
    display_add_measure(item, "threads", process->threads);
}

void overview_add_json(cJSON *object, const struct overview *overview) {
    cJSON_AddNumberToObject(object, "request_count", (double)overview->requests.count);
    cJSON *requests = cJSON_AddArrayToObject(object, "requests");
    for (size_t i = 0; i < MIN(overview->requests.count, MAX_REQUESTS); i++)
        requests_view_add_json(json_add_object(requests), &overview->requests.items[i]);

    add_sites(cJSON_AddArrayToObject(object, "cpu"), &overview->cpu, "cores");
    add_sites(cJSON_AddArrayToObject(object, "memory"), &overview->memory, "bytes");
    add_sites(cJSON_AddArrayToObject(object, "waits"), &overview->waits, "count");

    cJSON *processes = cJSON_AddArrayToObject(object, "processes");
    vec_each(process, &overview->processes)
        add_process(json_add_object(processes), process);

    size_t count = overview->timeline.count;
    cJSON_AddNumberToObject(object, "event_count", (double)count);
    cJSON *timeline = cJSON_AddArrayToObject(object, "timeline");
    for (size_t i = count - MIN(count, MAX_EVENTS); i < count; i++)
        timeline_add_json(json_add_object(timeline), &overview->timeline.items[i]);
}
