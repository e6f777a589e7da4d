/* One short execution trace, as early in the run as the server allows. */
#include "base/units.h"
#include "sources/http/go_cost.h"
#include "sources/http/pprof_fetch.h"

/* After this many bytes the server is asked to end the trace, which is then shorter but complete. */
enum { SOFT_LIMIT_BYTES = 16 << 20 };

struct execution_trace {
    struct fetch fetch;
    struct timer next;
    int64_t seconds;
    bool awaits_retry; /* the server was busy, or wants a shorter trace */
};

static int64_t trace_seconds(const struct target *target) {
    const struct run_context *ctx = target->context;
    int64_t wanted = ctx->options->trace_duration;
    if (!wanted)
        wanted = ctx->schedule.duration >= MINUTE ? 2 * SECOND : SECOND;
    wanted = MIN(wanted, ctx->schedule.duration);
    return MIN(MAX(wanted / SECOND, 1), target->service->max_profile_seconds);
}

static char *trace_path(const struct target *target, int64_t seconds) {
    return xasprintf("%strace?seconds=%lld", target->service->profiles.path, (long long)seconds);
}

static void trace_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!pprof_fetch_is_offered(target, CAPTURE_TRACE))
        return;
    AUTO_FREE char *path = trace_path(target, trace_seconds(target));
    AUTO_FREE char *action = xasprintf("GET %s", path);
    plan->add(plan, action, "trace.out", "once");
}

static void start_trace(void *state) {
    struct execution_trace *trace = state;
    struct target *target = trace->fetch.target;
    if (trace->fetch.disabled || target->context->interrupted ||
        (target->context->phase != RUN_COLLECTING && trace->awaits_retry))
        return;
    int64_t due = go_budget_wait_until(target, target->context->schedule.start);
    if (due) {
        loop_arm(target->context->loop, &trace->next, due);
        return;
    }
    trace->awaits_retry = false;
    struct request_cost cost = {GO_COST_PROFILE, (double)trace->seconds * go_cost_trace(go_budget_goroutines(target))};
    if (!fetch_admit(&trace->fetch, cost, PRIORITY_EXTRA)) {
        trace->fetch.disabled = true;
        return;
    }
    AUTO_FREE char *path = trace_path(target, trace->seconds);
    fetch_start(&trace->fetch, path, "trace.out", trace->seconds);
}

static void on_fetched(struct fetch *fetch) {
    struct execution_trace *trace = fetch->owner;
    if (fetch->result == HTTP_RESULT_TOO_LONG && trace->seconds > 1) {
        trace->seconds /= 2;
        trace->awaits_retry = true;
        start_trace(trace);
    } else if (fetch->result == HTTP_RESULT_BUSY) {
        trace->awaits_retry = true;
        loop_arm(fetch->target->context->loop, &trace->next, loop_now() + fetch->retry_delay);
    } else {
        bool is_kept = fetch_finish(fetch);
        if (is_kept && fetch->half_closed && fetch->received > SOFT_LIMIT_BYTES)
            target_note(fetch->target, CAPTURE_TRACE, "the trace passed %s, so the server was asked to end it early",
                        units_size(SOFT_LIMIT_BYTES).text);
    }
}

static void *trace_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct execution_trace *trace = xmalloc(sizeof *trace);
    *trace = (struct execution_trace){.fetch = pprof_fetch_new(target, CAPTURE_TRACE, on_fetched, trace),
                                      .next = {.fire = start_trace, .context = trace},
                                      .seconds = trace_seconds(target)};
    if (!target->access.gateway) /* a trace can't be ended early through the API server's proxy */
        trace->fetch.soft_limit = SOFT_LIMIT_BYTES;
    if (target->share.no_trace && !trace->fetch.disabled) {
        trace->fetch.disabled = true;
        target_absent(target, CAPTURE_TRACE, NULL, CONNECTION_SHARE_LEFT_OUT);
    }
    start_trace(trace);
    return trace;
}

/* Tries again after a transient error. */
static void trace_snapshot(void *state, size_t snapshot) {
    struct execution_trace *trace = state;
    bool is_last = schedule_is_last(&trace->fetch.target->context->schedule, snapshot);
    if (!is_last && !trace->next.armed && !fetch_busy(&trace->fetch) && http_result_is_transient(trace->fetch.status))
        start_trace(trace);
}

/* A trace that had to wait for the goroutine count may have only just started. If it is short, it runs to its end. */
static void trace_stop(void *state) {
    struct execution_trace *trace = state;
    if (trace->fetch.target->context->interrupted || trace->fetch.received || trace->seconds > 2)
        fetch_stop(&trace->fetch);
}

static bool trace_busy(const void *state) {
    const struct execution_trace *trace = state;
    return fetch_busy(&trace->fetch) || (trace->next.armed && !trace->awaits_retry);
}

static void trace_close(void *state) {
    struct execution_trace *trace = state;
    if (trace->awaits_retry)
        fetch_give_up(&trace->fetch);
    else if (!trace->fetch.disabled && !trace->fetch.attempts)
        target_absent(trace->fetch.target, CAPTURE_TRACE, NULL, "left out, as the goroutines were not counted in time");
    loop_disarm(trace->fetch.target->context->loop, &trace->next);
    fetch_close(&trace->fetch);
    free(trace);
}

const struct source execution_trace_source = {
    .describe = trace_describe,
    .open = trace_open,
    .snapshot = trace_snapshot,
    .stop = trace_stop,
    .busy = trace_busy,
    .close = trace_close,
};
