#include "sources/http/go_budget.h"

#include <math.h>

#include "base/units.h"
#include "sources/http/go_cost.h"
#include "system/cgroup.h"
#include "system/procfs.h"
#include "system/system.h"

/* Go collects at least this often, unless its collector is turned off. */
#define MAX_GC_PERIOD (2 * MINUTE)
#define MEASUREMENT_LIFETIME (250 * MILLISECOND)
#define STATS_TIMEOUT SECOND

enum { KIB = 1 << 10, MIB = 1 << 20, MIN_STACK_BYTES = 2 * KIB, FEW_GOROUTINES = 1000, DEFAULT_CORES = 2 };

static const struct {
    double headroom_share;
    double rss_share, min_bytes; /* the cost of goroutines may reach the larger of these two */
} limits[] = {
    [PRIORITY_EXTRA] = {0.25, 0.25, 32 * MIB},
    [PRIORITY_TREND] = {0.5, 0.33, 64 * MIB},
    [PRIORITY_REQUIRED] = {0.75, 0, INFINITY},
};

/* The time since the service was last known to have collected our garbage. */
struct budget_period {
    int64_t start;                  /* 0: it has not begun */
    double gc_count, headroom, rss; /* at the start */
    double spent, spent_on_goroutines;
    double spent_before_gc; /* the part of `spent_on_goroutines` that the current forced collection will free */
};

struct go_budget {
    struct go_stats stats;          /* the latest value of each */
    int64_t read_at[GO_STAT_COUNT]; /* on the loop's clock */
    bool has_index;                 /* the pprof index has given a goroutine count */
    bool has_waited;                /* for the first stats */
    bool is_counting;
    int64_t count_latency;

    double allocated;
    struct budget_period period;

    unsigned forced_gcs;
    int64_t forced_gc_time; /* their total latency */
    bool is_forcing_gc;

    pid_t found_pid; /* for a target whose process the preflight did not look for; -1: there is none */
    int64_t measured_at;
    double local_headroom, local_rss;
};

static struct go_budget *budget_of(struct target *target) {
    if (!target->budget) {
        target->budget = arena_one(target->context->arena, struct go_budget);
        target->budget->stats = go_stats_none();
    }
    return target->budget;
}

static double or_else(double value, double fallback) {
    return isnan(value) ? fallback : value;
}

void go_budget_update(struct target *target, const struct go_stats *stats) {
    struct go_budget *budget = budget_of(target);
    for (size_t i = 0; i < GO_STAT_COUNT; i++) {
        if (!isnan(stats->values[i])) {
            budget->stats.values[i] = stats->values[i];
            budget->read_at[i] = loop_now();
        }
    }
    if (isnan(budget->period.gc_count))
        budget->period.gc_count = budget->stats.values[GO_GC_COUNT];
}

void go_budget_update_from_metrics(struct target *target, struct go_stats stats) {
    if (budget_of(target)->has_index)
        stats.values[GO_GOROUTINES] = NAN;
    go_budget_update(target, &stats);
}

double go_budget_stat(struct target *target, enum go_stat stat) {
    return budget_of(target)->stats.values[stat];
}

void go_budget_start_count(struct target *target) {
    budget_of(target)->is_counting = true;
}

void go_budget_end_count(struct target *target, double goroutines, int64_t latency, bool timed_out) {
    struct go_budget *budget = budget_of(target);
    budget->is_counting = timed_out;
    budget->count_latency = latency;
    if (isnan(goroutines))
        return;
    struct go_stats stats = go_stats_none();
    stats.values[GO_GOROUTINES] = goroutines;
    go_budget_update(target, &stats);
    budget->has_index = true;
}

void go_budget_cancel_count(struct target *target) {
    budget_of(target)->is_counting = false;
}

int64_t go_budget_count_latency(struct target *target) {
    return budget_of(target)->count_latency;
}

static bool has_many_goroutines(struct target *target) {
    return go_budget_stat(target, GO_GOROUTINES) > FEW_GOROUTINES;
}

/* The preflight finds the processes of only the first few local targets. For another target, the search is worth its
 * cost once that has many goroutines. Returns 0 if there is no process. */
static pid_t find_process(struct target *target) {
    struct go_budget *budget = budget_of(target);
    if (target->pid)
        return target->pid;
    if (!budget->found_pid && !target->origin.pod && has_many_goroutines(target)) {
        struct listener_process listener;
        budget->found_pid = target_find_listener(target, &listener) ? listener.pid : -1;
        budget->measured_at = 0;
    }
    return MAX(budget->found_pid, 0);
}

/* The page cache counts as free, because the kernel drops it before it kills a process. */
static double read_local_headroom(pid_t pid) {
    struct cgroup_usage cgroup = cgroup_read_usage(pid);
    double cache = cgroup.inactive_file_bytes + cgroup.active_file_bytes;
    double used = fmax(cgroup.memory_bytes - cache, cgroup.anonymous_bytes);
    AUTO(arena) arena = arena_new();
    double available = procfs_number(procfs_line(procfs_read(arena, "/proc/meminfo"), "MemAvailable"), 0) * KIB;
    return fmin(cgroup.memory_limit_bytes - used, available);
}

static void measure_process(struct target *target) {
    struct go_budget *budget = budget_of(target);
    pid_t pid = find_process(target);
    if (budget->measured_at && loop_now() - budget->measured_at < MEASUREMENT_LIFETIME)
        return;
    budget->measured_at = loop_now();
    budget->local_headroom = NAN;
    budget->local_rss = NAN;
    struct procfs_task task;
    if (!pid || !procfs_read_if_alive(pid, &task))
        return;
    budget->local_headroom = read_local_headroom(pid);
    budget->local_rss = task.rss_bytes;
}

/* The memory that the Go runtime holds. The RSS is only a fallback, as it may be mostly mapped files. */
static double remote_memory(struct target *target) {
    double held = go_budget_stat(target, GO_SYS) - or_else(go_budget_stat(target, GO_HEAP_RELEASED), 0);
    return or_else(held, go_budget_stat(target, GO_RSS));
}

static double current_rss(struct target *target) {
    measure_process(target);
    return or_else(budget_of(target)->local_rss, remote_memory(target));
}

/* NaN if it is unknown. The free heap counts too, as Go reuses it before it asks the kernel for more. */
static double current_headroom(struct target *target) {
    measure_process(target);
    double headroom = budget_of(target)->local_headroom;
    const struct kube_pod *pod = target->origin.pod;
    if (isnan(headroom) && pod && pod->memory_limit > 0)
        headroom = pod->memory_limit - remote_memory(target);
    if (isnan(headroom))
        return NAN;
    double free_heap = go_budget_stat(target, GO_HEAP_IDLE) - go_budget_stat(target, GO_HEAP_RELEASED);
    return fmax(headroom, 0) + fmax(free_heap, 0);
}

bool go_budget_knows_headroom(struct target *target) {
    return !isnan(current_headroom(target));
}

/* The first stats are waited for once. A pod's headroom comes from its stats, so it needs new ones each time. */
static bool needs_stats(struct target *target, int64_t since) {
    const struct go_budget *budget = budget_of(target);
    bool stats_are_collected = target_wants(target, CAPTURE_HEAP) || target_wants(target, CAPTURE_METRICS);
    /* An unknown count is NaN, and does not count as few. */
    bool has_few_goroutines = go_budget_stat(target, GO_GOROUTINES) <= FEW_GOROUTINES;
    if (!stats_are_collected || has_few_goroutines)
        return false;
    if (!budget->read_at[GO_STACK_BYTES])
        return !budget->has_waited;
    return target->origin.pod && budget->read_at[GO_STACK_BYTES] < since;
}

int64_t go_budget_wait_until(struct target *target, int64_t since) {
    struct go_budget *budget = budget_of(target);
    int64_t waited = loop_now() - since;
    bool timed_out = waited >= MIN(STATS_TIMEOUT, target->context->schedule.interval / 2);
    bool awaits_stats = !timed_out && needs_stats(target, since);
    bool awaits_gc = budget->is_forcing_gc && budget->period.spent_before_gc > 0 && has_many_goroutines(target);
    if (budget->is_counting || awaits_gc || awaits_stats)
        return loop_now() + MIN(MAX(waited / 4, 5 * MILLISECOND), 250 * MILLISECOND);
    budget->has_waited = true;
    return 0;
}

double go_budget_goroutines(struct target *target) {
    double upper_bound = go_budget_stat(target, GO_STACK_BYTES) / MIN_STACK_BYTES;
    return or_else(go_budget_stat(target, GO_GOROUTINES), or_else(upper_bound, 0));
}

double go_budget_stack_bytes(struct target *target) {
    double total = or_else(go_budget_stat(target, GO_STACK_BYTES), current_rss(target));
    return total / fmax(go_budget_goroutines(target), 1);
}

/* A new period starts after two collections, because the first may have begun before our last request. */
static void update_period(struct target *target) {
    struct budget_period *period = &budget_of(target)->period;
    double gc_count = go_budget_stat(target, GO_GC_COUNT);
    bool is_collected = fabs(gc_count - period->gc_count) >= 2;
    if (!period->start || is_collected || loop_now() - period->start >= MAX_GC_PERIOD)
        *period = (struct budget_period){.start = loop_now(), .gc_count = gc_count, .headroom = NAN, .rss = NAN};
    period->headroom = or_else(period->headroom, current_headroom(target));
    period->rss = or_else(period->rss, current_rss(target));
}

/* A comparison with an unknown headroom, which is NaN, is false, so that sets no limit. */
bool go_budget_allows(struct target *target, struct request_cost cost, enum request_priority priority, char **reason) {
    update_period(target);
    const struct budget_period *period = &budget_of(target)->period;
    double bytes = cost.fixed + cost.for_goroutines;
    double share = limits[priority].headroom_share;
    double headroom = current_headroom(target);
    if (bytes > share * headroom || period->spent + bytes > share * period->headroom) {
        if (reason)
            *reason = xasprintf("it could take %s of the service's memory, and only %s is left before its limit",
                                units_size(bytes).text, units_size(headroom).text);
        return false;
    }
    double max_for_goroutines = fmax(limits[priority].rss_share * period->rss, limits[priority].min_bytes);
    if (cost.for_goroutines > 0 && period->spent_on_goroutines + cost.for_goroutines > max_for_goroutines) {
        if (reason)
            *reason = xasprintf("with %s goroutines it could take %s of the service's memory",
                                units_number(go_budget_goroutines(target)).text, units_size(bytes).text);
        return false;
    }
    return true;
}

void go_budget_spend(struct target *target, struct request_cost cost) {
    struct go_budget *budget = budget_of(target);
    budget->allocated += cost.fixed + cost.for_goroutines;
    budget->period.spent = fmax(budget->period.spent + cost.fixed + cost.for_goroutines, 0);
    budget->period.spent_on_goroutines = fmax(budget->period.spent_on_goroutines + cost.for_goroutines, 0);
}

void go_budget_refund(struct target *target, struct request_cost cost) {
    go_budget_spend(target, (struct request_cost){-cost.fixed, -cost.for_goroutines});
}

double go_budget_allocated(struct target *target) {
    return budget_of(target)->allocated;
}

double go_budget_gc_seconds(struct target *target) {
    return go_cost_gc(or_else(go_budget_stat(target, GO_HEAP_OBJECTS), 0), go_budget_goroutines(target));
}

/* Four collections may take 1% of the CPU time that the service has during the run, or 1s. Two may take 5%, or 4s. */
enum gc_budget go_budget_for_gc(struct target *target) {
    const struct run_context *ctx = target->context;
    double duration = timestamp_seconds(ctx->schedule.duration);
    /* The prediction can be far too low, as for a heap that is swapped out, so the measured time counts too. */
    bool took_too_long = timestamp_seconds(budget_of(target)->forced_gc_time) > fmax(0.05 * duration, 4);
    if (ctx->options->no_gc || ctx->interrupted || ctx->phase == RUN_WAITING || took_too_long)
        return GC_BUDGET_NONE;

    double local_cores = target->pid ? system_usable_cores(target->pid) : NAN;
    double cores = or_else(fmin(local_cores, go_budget_stat(target, GO_MAX_PROCS)), DEFAULT_CORES);
    double capacity = duration * cores;
    double gc_seconds = go_budget_gc_seconds(target);
    if (4 * gc_seconds <= fmax(0.01 * capacity, 1))
        return GC_BUDGET_FULL;
    if (2 * gc_seconds <= fmax(0.05 * capacity, 4))
        return GC_BUDGET_TWO;
    return GC_BUDGET_NONE;
}

void go_budget_count_gc(struct target *target, int64_t sent) {
    struct go_budget *budget = budget_of(target);
    budget->forced_gcs++;
    budget->forced_gc_time += loop_now() - sent;
}

unsigned go_budget_forced_gcs(struct target *target) {
    return budget_of(target)->forced_gcs;
}

void go_budget_start_gc(struct target *target) {
    struct go_budget *budget = budget_of(target);
    budget->is_forcing_gc = true;
    budget->period.spent_before_gc = budget->period.spent_on_goroutines;
}

void go_budget_end_gc(struct target *target, int64_t sent, bool has_run) {
    struct go_budget *budget = budget_of(target);
    budget->is_forcing_gc = false;
    if (!has_run)
        return;
    go_budget_count_gc(target, sent);
    struct budget_period *period = &budget->period;
    period->spent = fmax(period->spent - period->spent_before_gc, 0);
    period->spent_on_goroutines = fmax(period->spent_on_goroutines - period->spent_before_gc, 0);
}
