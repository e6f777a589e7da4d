/* The goroutine profile at each snapshot, the dump once, and the leak profile at the end. Each waits for the count of
 * goroutines, and is taken only if the service can afford it. */
#include <math.h>

#include "base/units.h"
#include "sources/http/go_cost.h"
#include "sources/http/pprof_fetch.h"

enum { PROFILE, DUMP, LEAK, FETCH_COUNT };

struct goroutine_profiles_state {
    struct target *target;
    struct fetch fetches[FETCH_COUNT];
    struct timer wait; /* armed while `snapshot` waits for the count */
    size_t snapshot;
    int64_t waiting_since;
    double profiled;   /* the number of goroutines in the last profile; 0 before the first */
    double depth;      /* their mean number of frames */
    bool dump_decided; /* the dump has been requested or skipped */
};

static bool prepare_profile(struct fetch *fetch);
static bool prepare_dump(struct fetch *fetch);
static bool prepare_leak(struct fetch *fetch);
static void on_profile(struct fetch *fetch);
static void on_dump(struct fetch *fetch);
static void on_leak(struct fetch *fetch);

static const struct {
    enum capture capture;
    const char *endpoint, *file, *when;
    bool (*prepare)(struct fetch *fetch);
    void (*done)(struct fetch *fetch);
} endpoints[FETCH_COUNT] = {
    [PROFILE] = {CAPTURE_GOROUTINE, "goroutine", "goroutine.prof", "at each snapshot, or less often for very many",
                 prepare_profile, on_profile},
    [DUMP] = {CAPTURE_DUMP, "goroutine?debug=2", "goroutine.txt", "once, unless there are too many goroutines",
              prepare_dump, on_dump},
    [LEAK] = {CAPTURE_GOROUTINE_LEAK, "goroutineleak", "goroutineleak.prof", "once, if the GC that it forces is cheap",
              prepare_leak, on_leak},
};

static void goroutines_describe(const struct target *target, struct dry_run_plan *plan) {
    for (size_t i = 0; i < FETCH_COUNT; i++)
        if (i != LEAK || !target->context->options->no_gc)
            pprof_fetch_describe(target, plan, endpoints[i].capture, endpoints[i].endpoint, endpoints[i].file,
                                 endpoints[i].when);
}

static struct request_cost profile_cost(const struct goroutine_profiles_state *goroutines) {
    struct target *target = goroutines->target;
    double count = go_budget_goroutines(target);
    double max_depth = go_cost_max_depth(go_budget_stack_bytes(target));
    /* The goroutines that were started since the last profile may have deeper stacks than the others. */
    double seen = fmin(goroutines->profiled, count);
    double bytes =
        go_cost_goroutine_profile(seen, goroutines->depth) + go_cost_goroutine_profile(count - seen, max_depth);
    return (struct request_cost){GO_COST_PROFILE, bytes};
}

/* A trend needs the first, the middle and the last snapshot, so an earlier profile must leave enough of the budget for
 * the later ones. If many goroutines were started since the previous profile, the last one is required: only it can
 * show where they are. */
static bool prepare_profile(struct fetch *fetch) {
    struct goroutine_profiles_state *goroutines = fetch->owner;
    struct target *target = fetch->target;
    size_t last = target->context->schedule.count - 1;
    size_t middle = last / 2;
    struct request_cost cost = profile_cost(goroutines);
    bool has_grown = go_budget_goroutines(target) > 1.25 * goroutines->profiled;
    if (!fetch->has_succeeded || (fetch->snapshot == last && has_grown))
        return fetch_admit(fetch, cost, PRIORITY_REQUIRED);
    if (fetch->snapshot == last || target->context->phase == RUN_WAITING)
        return fetch_admit(fetch, cost, PRIORITY_TREND);

    double profiles = fetch->snapshot < middle ? 3 : 2; /* this one, the last, and perhaps the middle one */
    struct request_cost with_later = {profiles * cost.fixed, profiles * cost.for_goroutines};
    bool is_collected_between = target_wants(target, CAPTURE_HEAP) && go_budget_for_gc(target) == GC_BUDGET_FULL;
    if (!is_collected_between && !go_budget_allows(target, with_later, PRIORITY_TREND, NULL)) {
        fetch_skip_for_budget(fetch, "the memory that the service can spare is kept for the last snapshot");
        return false;
    }
    return fetch_admit(fetch, cost, fetch->snapshot == middle ? PRIORITY_TREND : PRIORITY_EXTRA);
}

static void on_profile(struct fetch *fetch) {
    struct goroutine_profiles_state *goroutines = fetch->owner;
    struct target *target = fetch->target;
    /* If the service was stalled, it was the count's request that waited. Triage reads that delay from this start. */
    if (fetch->file)
        spool_label(fetch->file)->start -= go_budget_count_latency(target);
    if (!fetch_finish(fetch))
        return;
    goroutines->profiled = (double)fetch->summary.totals[0];
    goroutines->depth = (double)fetch->summary.weighted_frames / fmax(goroutines->profiled, 1);
    /* The prediction assumed the deepest possible stacks. Replace it with the cost of the real ones. */
    go_budget_refund(target, fetch->cost);
    go_budget_spend(target, (struct request_cost){GO_COST_PROFILE,
                                                  go_cost_goroutine_profile(goroutines->profiled, goroutines->depth)});
    if (!goroutines->dump_decided && !target->context->interrupted && !fetch_busy(&goroutines->fetches[DUMP]))
        fetch_snapshot(&goroutines->fetches[DUMP], fetch->snapshot);
}

/* A dump stops the world for a time that grows with its size. */
static bool prepare_dump(struct fetch *fetch) {
    struct goroutine_profiles_state *goroutines = fetch->owner;
    double limit = (double)fetch->target->context->options->dump_limit;
    goroutines->dump_decided = true;
    if (goroutines->profiled > limit) {
        target_absent(fetch->target, CAPTURE_DUMP, NULL,
                      "left out, as dumping %s goroutines would pause the service for too long; --dump-limit is %s",
                      units_number(goroutines->profiled).text, units_number(limit).text);
        return false;
    }
    double name_length = goroutines->fetches[PROFILE].summary.mean_string_length;
    struct request_cost cost = {0, go_cost_dump(goroutines->profiled, goroutines->depth, name_length)};
    /* A user who raises the limit has asked for a large dump. */
    if (limit > DEFAULT_DUMP_LIMIT)
        return fetch_admit(fetch, cost, PRIORITY_REQUIRED);
    if (go_budget_knows_headroom(fetch->target))
        return fetch_admit(fetch, cost, PRIORITY_TREND);
    return fetch_admit(fetch, cost, PRIORITY_EXTRA);
}

static void on_dump(struct fetch *fetch) {
    struct goroutine_profiles_state *goroutines = fetch->owner;
    fetch_finish(fetch);
    if (http_result_is_transient(fetch->status) || fetch->status == 429)
        goroutines->dump_decided = false; /* try again after the next profile */
}

static bool prepare_leak(struct fetch *fetch) {
    struct target *target = fetch->target;
    if (go_budget_for_gc(target) == GC_BUDGET_FULL)
        return fetch_admit(fetch, profile_cost(fetch->owner), PRIORITY_EXTRA);
    const char *objection = "would cost this service too much CPU";
    if (target->context->options->no_gc)
        objection = "--no-gc forbids";
    target_absent(target, CAPTURE_GOROUTINE_LEAK, NULL, "left out, as it forces a collection, which %s", objection);
    return false;
}

static void on_leak(struct fetch *fetch) {
    if (fetch_finish(fetch))
        go_budget_count_gc(fetch->target, fetch->sent);
}

static void fetch_when_counted(void *state) {
    struct goroutine_profiles_state *goroutines = state;
    struct target *target = goroutines->target;
    if (target->context->interrupted)
        return;
    int64_t due = go_budget_wait_until(target, goroutines->waiting_since);
    if (due) {
        loop_arm(target->context->loop, &goroutines->wait, due);
        return;
    }
    fetch_snapshot(&goroutines->fetches[PROFILE], goroutines->snapshot);
    if (schedule_is_last(&target->context->schedule, goroutines->snapshot))
        fetch_snapshot(&goroutines->fetches[LEAK], goroutines->snapshot);
}

static void *goroutines_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct goroutine_profiles_state *goroutines = xcalloc(1, sizeof *goroutines);
    goroutines->target = target;
    goroutines->wait = (struct timer){.fire = fetch_when_counted, .context = goroutines};
    for (size_t i = 0; i < FETCH_COUNT; i++) {
        struct fetch *fetch = &goroutines->fetches[i];
        *fetch = pprof_fetch_new(target, endpoints[i].capture, endpoints[i].done, goroutines);
        pprof_fetch_set_endpoint(fetch, endpoints[i].endpoint, endpoints[i].file);
        fetch->prepare = endpoints[i].prepare;
    }
    goroutines->fetches[DUMP].retries = 0;
    goroutines->fetches[LEAK].optional = true;
    return goroutines;
}

static void goroutines_snapshot(void *state, size_t snapshot) {
    struct goroutine_profiles_state *goroutines = state;
    struct fetch *profile = &goroutines->fetches[PROFILE];
    if (profile->disabled && goroutines->fetches[LEAK].disabled)
        return;
    if (!goroutines->wait.armed)
        goroutines->waiting_since = loop_now();
    else if (!profile->disabled)
        fetch_skip_snapshot(profile, goroutines->snapshot);
    goroutines->snapshot = snapshot;
    loop_disarm(goroutines->target->context->loop, &goroutines->wait);
    fetch_when_counted(goroutines);
}

static bool goroutines_busy(const void *state) {
    const struct goroutine_profiles_state *goroutines = state;
    for (size_t i = 0; i < FETCH_COUNT; i++)
        if (fetch_busy(&goroutines->fetches[i]))
            return true;
    return goroutines->wait.armed;
}

static void goroutines_close(void *state) {
    struct goroutine_profiles_state *goroutines = state;
    struct target *target = goroutines->target;
    if (goroutines->wait.armed && !goroutines->fetches[PROFILE].disabled)
        fetch_abandon_snapshot(&goroutines->fetches[PROFILE], goroutines->snapshot);
    loop_disarm(target->context->loop, &goroutines->wait);
    const struct fetch *dump = &goroutines->fetches[DUMP];
    if (!dump->disabled && !dump->file_name)
        target_absent(target, CAPTURE_DUMP, NULL, "left out, as no goroutine profile showed that it is safe");
    for (size_t i = 0; i < FETCH_COUNT; i++)
        fetch_close(&goroutines->fetches[i]);
    free(goroutines);
}

const struct source goroutine_profiles_source = {
    .describe = goroutines_describe,
    .open = goroutines_open,
    .snapshot = goroutines_snapshot,
    .busy = goroutines_busy,
    .close = goroutines_close,
    .runs_while_waiting = true,
};
