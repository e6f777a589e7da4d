/* The Go heap profile, at each snapshot. It lags behind the heap by up to two garbage collections. So at the three
 * snapshots that a trend needs, its observations, a collection is forced if the budget allows. */
#include <math.h>

#include "base/units.h"
#include "sources/http/go_cost.h"
#include "sources/http/memstats.h"
#include "sources/http/pprof_fetch.h"

/* The positions of two sample types in Go's heap profile. */
enum { INUSE_OBJECTS = 2, INUSE_SPACE = 3 };

enum { MIN_GROWTH_BYTES = 24 << 20 };

struct heap_profile_state {
    struct fetch fetch;
    struct memstats memstats;
    const char *plain_path, *forcing_path;
    unsigned observations; /* how many have come due */
    bool skipped_gc_reported;
};

static void heap_describe(const struct target *target, struct dry_run_plan *plan) {
    pprof_fetch_describe(target, plan, CAPTURE_HEAP, "heap", "heap.prof", "at each snapshot");
    if (!target->context->options->no_gc)
        pprof_fetch_describe(target, plan, CAPTURE_HEAP, "heap?gc=1", "heap.prof",
                             "up to three times, if the service collects seldom and that is cheap");
    pprof_fetch_describe(target, plan, CAPTURE_HEAP, "heap?debug=1", "memstats.json", "at each snapshot");
}

/* The first observation is after a quarter of the run, when the trace is over. The third is at the end, and the second
 * halfway between them. */
static unsigned observations_due(const struct schedule *schedule, size_t snapshot) {
    size_t last = schedule->count - 1;
    size_t first = MAX(last / 4, 1);
    if (snapshot >= last)
        return 3;
    if (snapshot >= MAX((first + last) / 2, first))
        return 2;
    if (snapshot >= first)
        return 1;
    return 0;
}

/* A heap can't grow by more than the service allocates. */
static bool may_be_growing(const struct heap_profile_state *heap) {
    struct target *target = heap->fetch.target;
    double allocated = heap->memstats.allocation_rate * timestamp_seconds(target->context->schedule.duration);
    double in_use = go_budget_stat(target, GO_HEAP_ALLOC);
    return !heap->memstats.first_read_at || allocated >= fmax(MIN_GROWTH_BYTES, 0.02 * in_use);
}

/* Whether the profile shows far less than the heap has, as when much data was loaded since the last collection. */
static bool is_far_behind(const struct heap_profile_state *heap) {
    double in_use = go_budget_stat(heap->fetch.target, GO_HEAP_ALLOC);
    return (double)heap->fetch.summary.totals[INUSE_SPACE] < 0.8 * in_use;
}

static bool should_force_gc(struct heap_profile_state *heap, unsigned observation) {
    struct target *target = heap->fetch.target;
    if (heap->memstats.collects_often || !heap->fetch.has_succeeded || target->context->options->no_gc)
        return false;
    enum gc_budget budget = go_budget_for_gc(target);
    if (budget == GC_BUDGET_FULL)
        return true;
    if (budget == GC_BUDGET_TWO && observation > 1 && may_be_growing(heap))
        return true;
    if (budget == GC_BUDGET_TWO && observation == 3 && is_far_behind(heap))
        return true;
    if (!heap->skipped_gc_reported && !target->context->interrupted)
        target_note(target, CAPTURE_HEAP,
                    "fewer garbage collections were forced, or none, as each would take about %s of CPU",
                    units_seconds(go_budget_gc_seconds(target)).text);
    heap->skipped_gc_reported = true;
    return false;
}

static bool prepare(struct fetch *fetch) {
    struct heap_profile_state *heap = fetch->owner;
    const struct run_context *ctx = fetch->target->context;
    unsigned due = ctx->phase == RUN_WAITING ? 0 : observations_due(&ctx->schedule, fetch->snapshot);
    bool is_observation = due > heap->observations;
    heap->observations = due;
    enum request_priority priority = PRIORITY_EXTRA;
    if (!fetch->has_succeeded)
        priority = PRIORITY_REQUIRED;
    else if (is_observation)
        priority = PRIORITY_TREND;
    if (!fetch_admit(fetch, (struct request_cost){.fixed = GO_COST_PROFILE}, priority))
        return false;
    fetch->path = heap->plain_path;
    if (is_observation && should_force_gc(heap, due)) {
        fetch->path = heap->forcing_path;
        go_budget_start_gc(fetch->target);
    }
    return true;
}

/* For a service that gives no MemStats. The profile shows about half of the objects that a collection has to visit. */
static void estimate_objects(const struct fetch *fetch) {
    struct go_stats stats = go_stats_none();
    stats.values[GO_HEAP_OBJECTS] = 2 * (double)fetch->summary.totals[INUSE_OBJECTS];
    if (isnan(go_budget_stat(fetch->target, GO_HEAP_OBJECTS)))
        go_budget_update(fetch->target, &stats);
}

static void on_fetched(struct fetch *fetch) {
    struct heap_profile_state *heap = fetch->owner;
    bool is_forced = fetch->path == heap->forcing_path;
    bool has_collected = is_forced && fetch->status / 100 == 2;
    if (is_forced)
        go_budget_end_gc(fetch->target, fetch->sent, has_collected);
    if (has_collected)
        target_note(fetch->target, CAPTURE_HEAP, "a garbage collection was forced for %s", fetch->file_name);
    if (!fetch_finish(fetch))
        return;
    estimate_objects(fetch);
    memstats_read(&heap->memstats, fetch, is_forced);
}

static void *heap_open(struct target *target) {
    if (!target_has_pprof(target))
        return NULL;
    struct heap_profile_state *heap = xmalloc(sizeof *heap);
    *heap = (struct heap_profile_state){.fetch = pprof_fetch_new(target, CAPTURE_HEAP, on_fetched, heap),
                                        .memstats.target = target};
    pprof_fetch_set_endpoint(&heap->fetch, "heap?gc=1", "heap.prof");
    heap->forcing_path = heap->fetch.path;
    pprof_fetch_set_endpoint(&heap->fetch, "heap", "heap.prof");
    heap->plain_path = heap->fetch.path;
    heap->fetch.prepare = prepare;
    return heap;
}

static void heap_snapshot(void *state, size_t snapshot) {
    struct heap_profile_state *heap = state;
    fetch_snapshot(&heap->fetch, snapshot);
}

static bool heap_busy(const void *state) {
    const struct heap_profile_state *heap = state;
    return fetch_busy(&heap->fetch) || memstats_busy(&heap->memstats);
}

static void heap_close(void *state) {
    struct heap_profile_state *heap = state;
    memstats_stop(&heap->memstats);
    go_budget_end_gc(heap->fetch.target, 0, false);
    fetch_close(&heap->fetch);
    free(heap);
}

const struct source heap_profile_source = {
    .describe = heap_describe,
    .open = heap_open,
    .snapshot = heap_snapshot,
    .busy = heap_busy,
    .close = heap_close,
    .runs_while_waiting = true,
};
