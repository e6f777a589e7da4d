/* Heap profiles of a running process, from uprobes: --trace-allocations.
 *
 * Every probed call traps into the kernel, and the kernel takes about 0.1 s to remove each probe. So tracing starts
 * with a trial, in which only free is probed. If that is cheap enough, the other probes are added, and they stay
 * while the budget lasts. Tracing never resumes, because a block that was freed during a pause would look like a
 * leak. */
#include <math.h>

#include "base/units.h"
#include "core/target_processes.h"
#include "sources/native/heap/heap.h"
#include "sources/native/heap/malloc_trace.h"
#include "sources/native/heap/trace_budget.h"
#include "sources/native/tree_stats.h"

#include "system/system.h"

#define CHECK_PERIOD (50 * MILLISECOND)
#define CORE_SHARE_PERIOD SECOND

/* An extra profile is stored each time this share of the budget is spent. The budget may run out before the next
 * snapshot, and a trend needs several profiles. */
#define MAX_SPENT_BETWEEN_PROFILES 0.19

/* The kernel takes about two seconds to remove the probes of each. */
enum { MAX_PROCESSES = 8 };

struct heap_uprobes {
    struct target *target;
    struct alloc_table *table;
    struct malloc_trace *trace;
    struct uprobes *probes;
    VEC(pid_t) pids;
    enum { TRACED_ON_TRIAL, TRACED_RUNNING, TRACED_ENDED } state;
    struct trace_budget budget;
    int64_t start;
    struct tree_stats stats; /* when `core_share` was last measured */
    double usable_cores, core_share;
    struct timer timer;
    size_t snapshot, profiles;
    double spent_at_store; /* the share of the budget, when the last profile was stored */
};

static bool applies(const struct target *target) {
    return target->context->options->trace_allocations && target_is_native(target) && !target->launch &&
           !target->all_processes;
}

static void heap_uprobes_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "put uprobes on malloc, free and mmap", "<snapshot>/heap.prof", "at each snapshot");
}

static void choose_processes(struct heap_uprobes *heap) {
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(heap->target, &processes);
    vec_push(&heap->pids, heap->target->pid);
    vec_each(process, &processes)
        if (process->id != heap->target->pid && heap->pids.count < MAX_PROCESSES)
            vec_push(&heap->pids, process->id);
    if (processes.count > MAX_PROCESSES)
        target_note(heap->target, CAPTURE_HEAP, "only the first %d of its %zu processes are traced", MAX_PROCESSES,
                    processes.count);
}

/* A descendant that cannot be probed has probably just exited, and is dropped. */
static struct error *probe_processes(struct heap_uprobes *heap, enum malloc_trace_stage stage) {
    struct error *err = malloc_trace_add_probes(heap->probes, heap->target->pid, stage);
    if (err)
        return err;
    size_t kept = 1;
    for (size_t i = 1; i < heap->pids.count; i++) {
        pid_t pid = heap->pids.items[i];
        AUTO(error) child_err = malloc_trace_add_probes(heap->probes, pid, stage);
        if (child_err)
            target_note(heap->target, CAPTURE_HEAP, "process %d is left out: %s", pid, error_message(child_err));
        else
            heap->pids.items[kept++] = pid;
    }
    heap->pids.count = kept;
    return NULL;
}

static void measure_core_share(struct heap_uprobes *heap) {
    struct tree_stats now = tree_stats_read(heap->target, true);
    heap->core_share = fmin(tree_stats_core_share(&heap->stats, &now), heap->usable_cores);
    tree_stats_free(&heap->stats);
    heap->stats = now;
}

static void end_tracing(struct heap_uprobes *heap) {
    heap->state = TRACED_ENDED;
    loop_disarm(heap->target->context->loop, &heap->timer);
    uprobes_remove_all(heap->probes);
}

static void abort_tracing(struct heap_uprobes *heap, const char *reason) {
    end_tracing(heap);
    if (heap->profiles)
        target_note(heap->target, CAPTURE_HEAP, "%s", reason);
    else
        target_absent(heap->target, CAPTURE_HEAP, NULL, "%s", reason);
    target_warn(heap->target,
                "heap: %s. Start it as `cprof-debug -- COMMAND`, which costs little, or trace it under less load",
                reason);
}

static void store_profile(struct heap_uprobes *heap, const char *name) {
    alloc_table_release_ended(heap->table);
    alloc_table_store(heap->table, heap->snapshot, name);
    heap->profiles++;
    heap->spent_at_store = trace_budget_spent(&heap->budget);
}

static void end_trial(struct heap_uprobes *heap, int64_t now) {
    struct target *target = heap->target;
    if (!trace_budget_allows_start(uprobes_cost(heap->probes), now - heap->start, heap->core_share)) {
        abort_tracing(heap, "it is not traced: it allocates so often that tracing would take most of its time");
    } else if (target_check(target, CAPTURE_HEAP, NULL, probe_processes(heap, MALLOC_TRACE_REST))) {
        heap->state = TRACED_RUNNING;
        target_warn(target,
                    "heap: each malloc and free now takes microseconds longer; tracing ends by itself if that "
                    "adds up to %.0f%% of the run",
                    100 * TRACE_BUDGET_RUN_SHARE);
    } else {
        end_tracing(heap);
    }
}

static void check_budget(struct heap_uprobes *heap, int64_t now) {
    bool has_budget = trace_budget_update(&heap->budget, now, uprobes_cost(heap->probes), heap->core_share);
    if (trace_budget_spent(&heap->budget) - heap->spent_at_store > MAX_SPENT_BETWEEN_PROFILES) {
        AUTO_FREE char *name = xasprintf("heap-%zu.prof", heap->profiles + 1);
        store_profile(heap, name);
    }
    if (has_budget)
        return;
    AUTO_FREE char *reason = xasprintf("tracing was ended after %.1fs, in which it delayed the process by %.1fs",
                                       timestamp_seconds(now - heap->start), heap->budget.delay / SECOND);
    abort_tracing(heap, reason);
}

static void on_check_due(void *context) {
    struct heap_uprobes *heap = context;
    int64_t now = loop_now();
    uprobes_drain(heap->probes);
    if (heap->state == TRACED_ON_TRIAL || now - heap->stats.time >= CORE_SHARE_PERIOD)
        measure_core_share(heap);
    if (heap->state == TRACED_ON_TRIAL)
        end_trial(heap, now);
    else
        check_budget(heap, now);
    if (heap->state != TRACED_ENDED)
        loop_arm(heap->target->context->loop, &heap->timer, loop_now() + CHECK_PERIOD);
}

static void heap_uprobes_close(void *state) {
    struct heap_uprobes *heap = state;
    loop_disarm(heap->target->context->loop, &heap->timer);
    uprobes_close(heap->probes);
    malloc_trace_free(heap->trace);
    alloc_table_free(heap->table);
    vec_free(&heap->pids);
    tree_stats_free(&heap->stats);
    free(heap);
}

static void *heap_uprobes_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct heap_uprobes *heap = xmalloc(sizeof *heap);
    *heap = (struct heap_uprobes){.target = target,
                                  .table = alloc_table_new(target, UPROBE_PERIOD),
                                  .state = TRACED_ON_TRIAL,
                                  .timer = {.fire = on_check_due, .context = heap}};
    heap->trace = malloc_trace_new(native_of(target->context), heap->table);
    struct error *err = uprobes_open(target->context->loop, malloc_trace_on_hit, heap->trace, &heap->probes);
    if (target_check(target, CAPTURE_HEAP, NULL, err))
        return heap;
    heap_uprobes_close(heap);
    return NULL;
}

/* This is not done in `open`, because the first snapshot loads symbols, and nothing could end the trial during that. */
static void start_trial(struct heap_uprobes *heap) {
    struct target *target = heap->target;
    choose_processes(heap);
    heap->usable_cores = system_usable_cores(target->pid);
    heap->stats = tree_stats_read(target, true);
    if (!target_check(target, CAPTURE_HEAP, NULL, probe_processes(heap, MALLOC_TRACE_FREE_ONLY))) {
        end_tracing(heap);
        return;
    }
    heap->start = loop_now();
    heap->budget = trace_budget_start(heap->start, target->context->schedule.duration);
    loop_arm(target->context->loop, &heap->timer, heap->start + CHECK_PERIOD);
}

/* The first snapshot gets no profile. The table starts empty, and at first it grows with ordinary live memory. */
static void heap_uprobes_snapshot(void *state, size_t snapshot) {
    struct heap_uprobes *heap = state;
    heap->snapshot = snapshot;
    if (heap->state == TRACED_ON_TRIAL && !heap->start)
        start_trial(heap);
    if (heap->state != TRACED_RUNNING || !alloc_table_process_is_alive(heap->target->pid))
        return;
    uprobes_drain(heap->probes);
    store_profile(heap, "heap.prof");
}

static void heap_uprobes_stop(void *state) {
    struct heap_uprobes *heap = state;
    bool was_running = heap->state == TRACED_RUNNING;
    if (was_running)
        uprobes_drain(heap->probes);
    end_tracing(heap);
    if (was_running && !heap->profiles)
        alloc_table_store(heap->table, 0, "heap.prof");
    else if (!heap->profiles)
        return;
    target_note(heap->target, CAPTURE_HEAP,
                "%s calls were traced, which slowed the process; what it had allocated before is not in the profiles",
                units_number((double)malloc_trace_call_count(heap->trace)).text);
    if (malloc_trace_gap_count(heap->trace))
        target_note(heap->target, CAPTURE_HEAP, "the collector fell behind %s times, and lost calls; sizes are rough",
                    units_number((double)malloc_trace_gap_count(heap->trace)).text);
}

const struct source heap_uprobes_source = {.describe = heap_uprobes_describe,
                                           .open = heap_uprobes_open,
                                           .snapshot = heap_uprobes_snapshot,
                                           .stop = heap_uprobes_stop,
                                           .close = heap_uprobes_close};
