/* Counts the goroutines at each snapshot, from the pprof index, which costs the service next to nothing. The count
 * predicts what their profile, their dump and a trace would cost, and shows the trend where those are left out. */
#include <math.h>

#include "sources/http/fetch.h"
#include "sources/source.h"

#define COUNT_FILE "goroutine-count.json"

struct goroutine_count {
    struct target *target;
    struct http_call *call;
    struct timer retry;
    struct denials denials;
    size_t snapshot;
    bool retried, off;
};

static bool applies(const struct target *target) {
    return fetch_is_offered(target, CAPTURE_GOROUTINE) || fetch_is_offered(target, CAPTURE_TRACE);
}

static void count_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *action = xasprintf("GET %s", target->service->profiles.path);
    plan->add(plan, action, "<snapshot>/" COUNT_FILE, "at each snapshot");
}

static void store_count(struct goroutine_count *count, double goroutines) {
    struct target *target = count->target;
    struct go_stats stats = go_stats_none();
    stats.values[GO_GOROUTINES] = goroutines;
    go_budget_update(target, &stats);
    go_budget_of(target)->has_index = true;
    if (!target_wants(target, CAPTURE_GOROUTINE))
        return;
    AUTO(cJSON) record = cJSON_CreateObject();
    cJSON_AddNumberToObject(record, "goroutines", goroutines);
    AUTO_FREE char *file = target_snapshot_file(target, count->snapshot, COUNT_FILE);
    target_store_json(target, CAPTURE_GOROUTINE, file, "record", record);
}

/* A product with no index is no failure: its metrics or its stack memory stand in. */
static void on_reply(void *state, const struct http_reply *reply) {
    struct goroutine_count *count = state;
    struct target *target = count->target;
    if ((http_result_is_transient(reply->status) || reply->status == 429) && !count->retried && !count->denials.count) {
        count->retried = true;
        loop_arm(target->context->loop, &count->retry, loop_now() + SECOND);
        return;
    }
    /* A service that did not answer in time may have any number, so the wait goes on into the next snapshot. */
    go_budget_of(target)->is_counting = reply->result == CURLE_OPERATION_TIMEDOUT;
    go_budget_of(target)->count_latency = loop_now() - reply->sent;
    count->off = http_result_count_denial(&count->denials, http_result_classify(reply, &target->service->profiles));
    double goroutines = reply->status == 200 ? go_stats_index_goroutines(reply->head) : NAN;
    if (!isnan(goroutines))
        store_count(count, goroutines);
}

static void send_request(void *state) {
    struct goroutine_count *count = state;
    struct target *target = count->target;
    struct http_request request = {&target->access, target->service->profiles.path, FETCH_TIMEOUT, .done = on_reply,
                                   .context = count};
    http_client_get(target->context->client, request, &count->call);
}

static void *count_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct goroutine_count *count = xmalloc(sizeof *count);
    *count = (struct goroutine_count){.target = target, .retry = {.fire = send_request, .context = count}};
    go_budget_of(target)->is_counting = true; /* for the sources that start before the first snapshot */
    return count;
}

static bool count_busy(const void *state) {
    const struct goroutine_count *count = state;
    return count->call || count->retry.armed;
}

static void count_snapshot(void *state, size_t snapshot) {
    struct goroutine_count *count = state;
    if (count->off || count_busy(count))
        return;
    count->snapshot = snapshot;
    count->retried = false;
    go_budget_of(count->target)->is_counting = true;
    send_request(count);
}

static void count_close(void *state) {
    struct goroutine_count *count = state;
    http_client_cancel(&count->call);
    loop_disarm(count->target->context->loop, &count->retry);
    go_budget_of(count->target)->is_counting = false;
    free(count);
}

const struct source goroutine_count_source = {.describe = count_describe,
                                              .open = count_open,
                                              .snapshot = count_snapshot,
                                              .busy = count_busy,
                                              .close = count_close,
                                              .runs_while_waiting = true};
