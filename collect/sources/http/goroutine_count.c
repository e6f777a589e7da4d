/* Counts the goroutines at each snapshot, from the pprof index page, which costs the service almost nothing. The count
 * predicts the cost of a goroutine profile, a dump and a trace, and shows the trend if those are skipped. */
#include <math.h>

#include "sources/http/pprof_fetch.h"

#define COUNT_FILE "goroutine-count.json"

struct goroutine_count {
    struct target *target;
    struct http_call *call;
    struct timer retry;
    struct denials denials;
    size_t snapshot;
    bool has_retried; /* in this snapshot */
    bool disabled;
};

static bool applies(const struct target *target) {
    return pprof_fetch_is_offered(target, CAPTURE_GOROUTINE) || pprof_fetch_is_offered(target, CAPTURE_TRACE);
}

static void count_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *action = xasprintf("GET %s", target->service->profiles.path);
    plan->add(plan, action, "<snapshot>/" COUNT_FILE, "at each snapshot");
}

static void store_count(struct goroutine_count *count, double goroutines) {
    struct target *target = count->target;
    AUTO(cJSON) record = cJSON_CreateObject();
    cJSON_AddNumberToObject(record, "goroutines", goroutines);
    AUTO_FREE char *file = target_snapshot_file(target, count->snapshot, COUNT_FILE);
    target_store_json(target, CAPTURE_GOROUTINE, file, "record", record);
}

/* A missing index page is not a failure: the metrics or the stack memory give an estimate instead. */
static void on_reply(void *state, const struct http_reply *reply) {
    struct goroutine_count *count = state;
    struct target *target = count->target;
    bool is_transient = http_result_is_transient(reply->status) || reply->status == 429;
    if (is_transient && !count->has_retried && !count->denials.count) {
        count->has_retried = true;
        loop_arm(target->context->loop, &count->retry, loop_now() + SECOND);
        return;
    }
    enum http_result result = http_result_classify(reply, &target->service->profiles);
    count->disabled = http_result_count_denial(&count->denials, result);
    double goroutines = reply->status == 200 ? go_stats_index_goroutines(reply->head) : NAN;
    go_budget_end_count(target, goroutines, loop_now() - reply->sent, reply->result == CURLE_OPERATION_TIMEDOUT);
    if (!isnan(goroutines) && target_wants(target, CAPTURE_GOROUTINE))
        store_count(count, goroutines);
}

static void send_request(void *state) {
    struct goroutine_count *count = state;
    struct target *target = count->target;
    struct http_request request = {
        .access = &target->access,
        .path = target->service->profiles.path,
        .timeout = FETCH_TIMEOUT,
        .done = on_reply,
        .context = count,
    };
    http_client_get(target->context->client, request, &count->call);
}

static void *count_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct goroutine_count *count = xmalloc(sizeof *count);
    *count = (struct goroutine_count){.target = target, .retry = {.fire = send_request, .context = count}};
    go_budget_start_count(target); /* so that a source that starts before the first snapshot waits too */
    return count;
}

static bool count_busy(const void *state) {
    const struct goroutine_count *count = state;
    return count->call || count->retry.armed;
}

static void count_snapshot(void *state, size_t snapshot) {
    struct goroutine_count *count = state;
    if (count->disabled || count_busy(count))
        return;
    count->snapshot = snapshot;
    count->has_retried = false;
    go_budget_start_count(count->target);
    send_request(count);
}

static void count_close(void *state) {
    struct goroutine_count *count = state;
    http_client_cancel(&count->call);
    loop_disarm(count->target->context->loop, &count->retry);
    go_budget_cancel_count(count->target);
    free(count);
}

const struct source goroutine_count_source = {
    .describe = count_describe,
    .open = count_open,
    .snapshot = count_snapshot,
    .busy = count_busy,
    .close = count_close,
    .runs_while_waiting = true,
};
