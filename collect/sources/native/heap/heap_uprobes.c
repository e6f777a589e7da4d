/* Heap profiles of a process that is already running, from uprobes: --trace-allocations.
 *
 * Every probed call traps into the kernel, and the kernel takes about 0.1 s to remove each probe. So it starts with a
 * trial, in which only free is probed. If the process passes, the other probes follow, and stay while the budget lasts.
 * Tracing never resumes, since a block that was freed in a pause would look like a leak. */
#include <math.h>

#include "base/units.h"
#include "core/target_processes.h"
#include "sources/native/heap/malloc_trace.h"
#include "sources/native/heap/trace_budget.h"
#include "sources/native/tree_stats.h"
#include "sources/source.h"
#include "sources/system/system.h"

#define CHECK_PERIOD (50 * MILLISECOND)
#define CORE_SHARE_PERIOD SECOND

/* The budget may not last until the next snapshot, and a trend takes several profiles. */
#define MAX_SPENT_BETWEEN_PROFILES 0.19

/* Each takes the kernel about two seconds to let go of. */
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

static void traced_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "put uprobes on malloc, free and mmap", "<snapshot>/heap.prof", "at each snapshot");
}

static void choose_processes(struct heap_uprobes *traced) {
    AUTO_FREE procfs_tasks processes = {0};
    target_processes_list(traced->target, &processes);
    vec_push(&traced->pids, traced->target->pid);
    vec_each(process, &processes)
        if (process->id != traced->target->pid && traced->pids.count < MAX_PROCESSES)
            vec_push(&traced->pids, process->id);
    if (processes.count > MAX_PROCESSES)
        target_note(traced->target, CAPTURE_HEAP, "only the first %d of its %zu processes are traced", MAX_PROCESSES,
                    processes.count);
}

/* A descendant that can't be probed has most likely just ended, and is dropped. */
static struct error *probe_processes(struct heap_uprobes *traced, enum malloc_trace_stage part) {
    struct error *err = malloc_trace_add_probes(traced->probes, traced->target->pid, part);
    if (err)
        return err;
    size_t kept = 1;
    for (size_t i = 1; i < traced->pids.count; i++) {
        pid_t pid = traced->pids.items[i];
        AUTO(error) trouble = malloc_trace_add_probes(traced->probes, pid, part);
        if (trouble)
            target_note(traced->target, CAPTURE_HEAP, "process %d is left out: %s", pid, error_message(trouble));
        else
            traced->pids.items[kept++] = pid;
    }
    traced->pids.count = kept;
    return NULL;
}

static void measure_core_share(struct heap_uprobes *traced) {
    struct tree_stats now = tree_stats_read(traced->target, true);
    traced->core_share = fmin(tree_stats_core_share(&traced->stats, &now), traced->usable_cores);
    tree_stats_free(&traced->stats);
    traced->stats = now;
}

static void end_tracing(struct heap_uprobes *traced) {
    traced->state = TRACED_ENDED;
    loop_disarm(traced->target->context->loop, &traced->timer);
    uprobes_remove_all(traced->probes);
}

static void abort_tracing(struct heap_uprobes *traced, const char *reason) {
    end_tracing(traced);
    if (traced->profiles)
        target_note(traced->target, CAPTURE_HEAP, "%s", reason);
    else
        target_absent(traced->target, CAPTURE_HEAP, NULL, "%s", reason);
    target_warn(traced->target,
                "heap: %s. Start it as `cprof-debug -- COMMAND`, which costs little, or trace it under less load",
                reason);
}

static void store_profile(struct heap_uprobes *traced, const char *name) {
    alloc_table_release_ended(traced->table);
    alloc_table_store(traced->table, traced->snapshot, name);
    traced->profiles++;
    traced->spent_at_store = trace_budget_spent(&traced->budget);
}

static void end_trial(struct heap_uprobes *traced, int64_t now) {
    struct target *target = traced->target;
    if (!trace_budget_allows_start(uprobes_cost(traced->probes), now - traced->start, traced->core_share)) {
        abort_tracing(traced, "it is not traced: it allocates so often that tracing would take most of its time");
    } else if (target_check(target, CAPTURE_HEAP, NULL, probe_processes(traced, MALLOC_TRACE_REST))) {
        traced->state = TRACED_RUNNING;
        target_warn(target,
                    "heap: each malloc and free now takes microseconds longer; tracing ends by itself if that "
                    "adds up to %.0f%% of the run",
                    100 * TRACE_BUDGET_RUN_SHARE);
    } else {
        end_tracing(traced);
    }
}

static void check_budget(struct heap_uprobes *traced, int64_t now) {
    bool may_go_on = trace_budget_update(&traced->budget, now, uprobes_cost(traced->probes), traced->core_share);
    if (trace_budget_spent(&traced->budget) - traced->spent_at_store > MAX_SPENT_BETWEEN_PROFILES) {
        AUTO_FREE char *name = xasprintf("heap-%zu.prof", traced->profiles + 1);
        store_profile(traced, name);
    }
    if (may_go_on)
        return;
    AUTO_FREE char *reason = xasprintf("tracing was ended after %.1fs, in which it delayed the process by %.1fs",
                                       timestamp_seconds(now - traced->start), traced->budget.delay / SECOND);
    abort_tracing(traced, reason);
}

static void on_check_due(void *context) {
    struct heap_uprobes *traced = context;
    int64_t now = loop_now();
    uprobes_drain(traced->probes);
    if (traced->state == TRACED_ON_TRIAL || now - traced->stats.time >= CORE_SHARE_PERIOD)
        measure_core_share(traced);
    if (traced->state == TRACED_ON_TRIAL)
        end_trial(traced, now);
    else
        check_budget(traced, now);
    if (traced->state != TRACED_ENDED)
        loop_arm(traced->target->context->loop, &traced->timer, loop_now() + CHECK_PERIOD);
}

static void traced_close(void *state) {
    struct heap_uprobes *traced = state;
    loop_disarm(traced->target->context->loop, &traced->timer);
    uprobes_close(traced->probes);
    malloc_trace_free(traced->trace);
    alloc_table_free(traced->table);
    vec_free(&traced->pids);
    tree_stats_free(&traced->stats);
    free(traced);
}

static void *traced_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct heap_uprobes *traced = xmalloc(sizeof *traced);
    *traced = (struct heap_uprobes){.target = target,
                                    .table = alloc_table_new(target, UPROBE_PERIOD),
                                    .state = TRACED_ON_TRIAL,
                                    .timer = {.fire = on_check_due, .context = traced}};
    traced->trace = malloc_trace_new(native_of(target->context), traced->table);
    struct error *err = uprobes_open(target->context->loop, malloc_trace_on_hit, traced->trace, &traced->probes);
    if (target_check(target, CAPTURE_HEAP, NULL, err))
        return traced;
    traced_close(traced);
    return NULL;
}

/* Not in `open`: the first snapshot loads symbols, and meanwhile nothing could end the trial. */
static void start_trial(struct heap_uprobes *traced) {
    struct target *target = traced->target;
    choose_processes(traced);
    traced->usable_cores = system_usable_cores(target->pid);
    traced->stats = tree_stats_read(target, true);
    if (!target_check(target, CAPTURE_HEAP, NULL, probe_processes(traced, MALLOC_TRACE_FREE_ONLY))) {
        end_tracing(traced);
        return;
    }
    traced->start = loop_now();
    traced->budget = trace_budget_start(traced->start, target->context->schedule.duration);
    loop_arm(target->context->loop, &traced->timer, traced->start + CHECK_PERIOD);
}

/* The first snapshot gets no profile: the ledger starts empty, and at first fills with what is merely in use. */
static void traced_snapshot(void *state, size_t snapshot) {
    struct heap_uprobes *traced = state;
    traced->snapshot = snapshot;
    if (traced->state == TRACED_ON_TRIAL && !traced->start)
        start_trial(traced);
    if (traced->state != TRACED_RUNNING || !alloc_table_process_is_alive(traced->target->pid))
        return;
    uprobes_drain(traced->probes);
    store_profile(traced, "heap.prof");
}

static void traced_stop(void *state) {
    struct heap_uprobes *traced = state;
    bool ran_to_the_end = traced->state == TRACED_RUNNING;
    if (ran_to_the_end)
        uprobes_drain(traced->probes);
    end_tracing(traced);
    if (ran_to_the_end && !traced->profiles)
        alloc_table_store(traced->table, 0, "heap.prof");
    else if (!traced->profiles)
        return;
    target_note(traced->target, CAPTURE_HEAP,
                "%s calls were traced, which slowed the process; what it had allocated before is not in the profiles",
                units_number((double)malloc_trace_call_count(traced->trace)).text);
    if (malloc_trace_gap_count(traced->trace))
        target_note(traced->target, CAPTURE_HEAP, "the collector fell behind %s times, and lost calls; sizes are rough",
                    units_number((double)malloc_trace_gap_count(traced->trace)).text);
}

const struct source heap_uprobes_source = {.describe = traced_describe,
                                           .open = traced_open,
                                           .snapshot = traced_snapshot,
                                           .stop = traced_stop,
                                           .close = traced_close};
