/* One short execution trace, as early in the run as the server allows. */
#include "base/units.h"
#include "sources/http/fetch.h"
#include "sources/http/go_cost.h"
#include "sources/source.h"

/* Past this the server is asked to end the trace, which is then shorter but whole. */
enum { ENOUGH_BYTES = 16 << 20 };

struct execution_trace {
    struct fetch fetch;
    struct timer next;
    int64_t seconds;
    bool waiting; /* for a server that is busy */
};

static int64_t seconds_for(const struct target *target) {
    const struct run_context *ctx = target->context;
    int64_t usual = ctx->schedule.duration >= MINUTE ? 2 * SECOND : SECOND;
    int64_t wanted = MIN(ctx->options->trace_duration ? ctx->options->trace_duration : usual, ctx->schedule.duration);
    return MIN(MAX(wanted / SECOND, 1), target->service->max_profile_seconds);
}

static char *path_for(const struct target *target, int64_t seconds) {
    return xasprintf("%strace?seconds=%lld", target->service->profiles.path, (long long)seconds);
}

static void trace_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!fetch_is_offered(target, CAPTURE_TRACE))
        return;
    AUTO_FREE char *path = path_for(target, seconds_for(target));
    AUTO_FREE char *action = xasprintf("GET %s", path);
    plan->add(plan, action, "trace.out", "once");
}

static void start(void *state) {
    struct execution_trace *trace = state;
    struct target *target = trace->fetch.target;
    if (trace->fetch.disabled || target->context->interrupted ||
        (target->context->phase != RUN_COLLECTING && trace->waiting))
        return;
    int64_t due = go_budget_wait_until(target, target->context->schedule.start);
    if (due) {
        loop_arm(target->context->loop, &trace->next, due);
        return;
    }
    trace->waiting = false;
    struct request_cost cost = {GO_COST_PROFILE, (double)trace->seconds * go_cost_trace(go_budget_goroutines(target))};
    trace->fetch.disabled = !fetch_admit(&trace->fetch, cost, PRIORITY_EXTRA);
    AUTO_FREE char *path = path_for(target, trace->seconds);
    if (!trace->fetch.disabled)
        fetch_start(&trace->fetch, path, "trace.out", trace->seconds);
}

static void on_fetched(struct fetch *fetch) {
    struct execution_trace *trace = fetch->owner;
    if (fetch->result == HTTP_RESULT_TOO_LONG && trace->seconds > 1) {
        trace->seconds /= 2;
        trace->waiting = true;
        start(trace);
    } else if (fetch->result == HTTP_RESULT_BUSY) {
        trace->waiting = true;
        loop_arm(fetch->target->context->loop, &trace->next, loop_now() + fetch->retry_delay);
    } else if (fetch_finish(fetch) && fetch->half_closed && fetch->received > ENOUGH_BYTES) {
        target_note(fetch->target, CAPTURE_TRACE, "the trace passed %s, so the server was asked to end it early",
                    units_size(ENOUGH_BYTES).text);
    }
}

static void *trace_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct execution_trace *trace = xmalloc(sizeof *trace);
    *trace = (struct execution_trace){.fetch = fetch_of_profile(target, CAPTURE_TRACE, on_fetched, trace),
                                      .next = {.fire = start, .context = trace},
                                      .seconds = seconds_for(target)};
    trace->fetch.soft_limit = target->access.gateway ? 0 : ENOUGH_BYTES;
    if (target->share.no_trace && !trace->fetch.disabled) {
        trace->fetch.disabled = true;
        target_absent(target, CAPTURE_TRACE, NULL, CONNECTION_SHARE_LEFT_OUT);
    }
    start(trace);
    return trace;
}

static void trace_snapshot(void *state, size_t snapshot) {
    struct execution_trace *trace = state;
    bool is_last = snapshot + 1 == trace->fetch.target->context->schedule.count;
    if (!is_last && !trace->next.armed && !fetch_busy(&trace->fetch) && http_result_is_transient(trace->fetch.status))
        start(trace);
}

/* A trace that has waited for the count may have only just been asked for. It is short enough to be waited for. */
static void trace_stop(void *state) {
    struct execution_trace *trace = state;
    if (trace->fetch.target->context->interrupted || trace->fetch.received || trace->seconds > 2)
        fetch_stop(&trace->fetch);
}

static bool trace_busy(const void *state) {
    const struct execution_trace *trace = state;
    return fetch_busy(&trace->fetch) || (trace->next.armed && !trace->waiting);
}

static void trace_close(void *state) {
    struct execution_trace *trace = state;
    if (trace->waiting)
        fetch_give_up(&trace->fetch);
    else if (!trace->fetch.disabled && !trace->fetch.attempts)
        target_absent(trace->fetch.target, CAPTURE_TRACE, NULL, "left out, as the goroutines were not counted in time");
    loop_disarm(trace->fetch.target->context->loop, &trace->next);
    fetch_close(&trace->fetch);
    free(trace);
}

const struct source execution_trace_source = {.describe = trace_describe,
                                              .open = trace_open,
                                              .snapshot = trace_snapshot,
                                              .stop = trace_stop,
                                              .busy = trace_busy,
                                              .close = trace_close};
