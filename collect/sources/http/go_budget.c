#include "sources/http/go_budget.h"

#include <math.h>

#include "base/units.h"
#include "sources/http/go_cost.h"
#include "sources/system/cgroup.h"
#include "sources/system/procfs.h"
#include "sources/system/system.h"

/* Go collects at least this often, unless that is turned off. */
#define MAX_GC_PERIOD (2 * MINUTE)
#define MEASUREMENT_LIFETIME (250 * MILLISECOND)
#define STATS_TIMEOUT SECOND

enum { KIB = 1 << 10, MIB = 1 << 20, MIN_STACK_BYTES = 2 * KIB, FEW_GOROUTINES = 1000, DEFAULT_CORES = 2 };

static const struct {
    double headroom_share;
    double rss_share, min_bytes; /* for goroutines: the larger of the two */
} limits[] = {
    [PRIORITY_EXTRA] = {0.25, 0.25, 32 * MIB},
    [PRIORITY_TREND] = {0.5, 0.33, 64 * MIB},
    [PRIORITY_REQUIRED] = {0.75, 0, INFINITY},
};

struct go_budget *go_budget_of(struct target *target) {
    if (!target->budget) {
        target->budget = arena_one(target->context->arena, struct go_budget);
        target->budget->stats = go_stats_none();
    }
    return target->budget;
}

void go_budget_update(struct target *target, const struct go_stats *stats) {
    struct go_budget *budget = go_budget_of(target);
    for (size_t i = 0; i < GO_STAT_COUNT; i++) {
        if (!isnan(stats->values[i])) {
            budget->stats.values[i] = stats->values[i];
            budget->read_at[i] = loop_now();
        }
    }
    if (isnan(budget->period.gc_count))
        budget->period.gc_count = budget->stats.values[GO_GC_COUNT];
}

static double stat_of(struct target *target, enum go_stat stat) {
    return go_budget_of(target)->stats.values[stat];
}

static double or_else(double value, double fallback) {
    return isnan(value) ? fallback : value;
}

/* The run finds the processes of its first few local targets only. That of another is worth finding once it has many
 * goroutines. */
static pid_t process_of(struct target *target) {
    struct go_budget *budget = go_budget_of(target);
    if (target->pid)
        return target->pid;
    if (!budget->found_pid && !target->origin.pod && stat_of(target, GO_GOROUTINES) > FEW_GOROUTINES) {
        struct listener_process listener;
        budget->found_pid = target_find_listener(target, &listener) ? listener.pid : -1;
        budget->measured_at = 0;
    }
    return MAX(budget->found_pid, 0);
}

/* The file cache counts as free, as the kernel drops it before it kills. */
static void measure_process(struct target *target) {
    struct go_budget *budget = go_budget_of(target);
    pid_t pid = process_of(target);
    if (budget->measured_at && loop_now() - budget->measured_at < MEASUREMENT_LIFETIME)
        return;
    budget->measured_at = loop_now();
    budget->local_headroom = budget->local_rss = NAN;
    struct procfs_task task;
    if (!pid || !procfs_read_if_alive(pid, &task))
        return;
    AUTO(arena) arena = arena_new();
    AUTO(cJSON) cgroup =
        cgroup_describe(arena, procfs_read(arena, "/proc/%d/cgroup", pid), procfs_read(arena, "/proc/self/mountinfo"));
    double cache = json_number(cgroup, "inactive_file_bytes") + json_number(cgroup, "active_file_bytes");
    double used = fmax(json_number(cgroup, "memory_bytes") - cache, json_number(cgroup, "anonymous_bytes"));
    double available = procfs_number(procfs_line(procfs_read(arena, "/proc/meminfo"), "MemAvailable"), 0) * KIB;
    budget->local_headroom = fmin(json_number(cgroup, "memory_limit_bytes") - used, available);
    budget->local_rss = task.rss_bytes;
}

/* What Go holds. A remote process's RSS may be mostly mapped files, so it serves only where that is unknown. */
static double remote_memory(struct target *target) {
    double held = stat_of(target, GO_SYS) - or_else(stat_of(target, GO_HEAP_RELEASED), 0);
    return or_else(held, stat_of(target, GO_RSS));
}

static double rss_of(struct target *target) {
    measure_process(target);
    return or_else(go_budget_of(target)->local_rss, remote_memory(target));
}

/* NaN if it is unknown. Go reuses its free heap before it asks for more. */
static double headroom_of(struct target *target) {
    measure_process(target);
    double headroom = go_budget_of(target)->local_headroom;
    const struct kube_pod *pod = target->origin.pod;
    if (isnan(headroom) && pod && pod->memory_limit > 0)
        headroom = pod->memory_limit - remote_memory(target);
    if (isnan(headroom))
        return NAN;
    double free_heap = stat_of(target, GO_HEAP_IDLE) - stat_of(target, GO_HEAP_RELEASED);
    return fmax(headroom, 0) + fmax(free_heap, 0);
}

bool go_budget_knows_headroom(struct target *target) {
    return !isnan(headroom_of(target));
}

/* A pod's headroom comes from its stats, so it needs new ones each time. */
static bool needs_stats(struct target *target, int64_t since) {
    const struct go_budget *budget = go_budget_of(target);
    bool has_source = target_wants(target, CAPTURE_HEAP) || target_wants(target, CAPTURE_METRICS);
    if (!has_source || stat_of(target, GO_GOROUTINES) <= FEW_GOROUTINES)
        return false;
    if (!budget->read_at[GO_STACK_BYTES])
        return !budget->has_waited;
    return target->origin.pod && budget->read_at[GO_STACK_BYTES] < since;
}

int64_t go_budget_wait_until(struct target *target, int64_t since) {
    struct go_budget *budget = go_budget_of(target);
    int64_t waited = loop_now() - since;
    bool is_timed_out = waited >= MIN(STATS_TIMEOUT, target->context->schedule.interval / 2);
    bool awaits_gc =
        budget->is_forcing_gc && budget->period.spent_before_gc > 0 && stat_of(target, GO_GOROUTINES) > FEW_GOROUTINES;
    if (budget->is_counting || awaits_gc || (needs_stats(target, since) && !is_timed_out))
        return loop_now() + MIN(MAX(waited / 4, 5 * MILLISECOND), 250 * MILLISECOND);
    budget->has_waited = true;
    return 0;
}

double go_budget_goroutines(struct target *target) {
    double most = stat_of(target, GO_STACK_BYTES) / MIN_STACK_BYTES;
    return or_else(stat_of(target, GO_GOROUTINES), or_else(most, 0));
}

double go_budget_stack_bytes(struct target *target) {
    return or_else(stat_of(target, GO_STACK_BYTES), rss_of(target)) / fmax(go_budget_goroutines(target), 1);
}

/* The first collection may have begun before our last request, so it takes two. */
static void update_period(struct target *target) {
    struct go_budget *budget = go_budget_of(target);
    double gc_count = stat_of(target, GO_GC_COUNT);
    bool is_collected = fabs(gc_count - budget->period.gc_count) >= 2;
    if (!budget->period.start || is_collected || loop_now() - budget->period.start >= MAX_GC_PERIOD) {
        budget->period.start = loop_now();
        budget->period.gc_count = gc_count;
        budget->period.headroom = budget->period.rss = NAN;
        budget->period.spent = budget->period.spent_on_goroutines = budget->period.spent_before_gc = 0;
    }
    budget->period.headroom = or_else(budget->period.headroom, headroom_of(target));
    budget->period.rss = or_else(budget->period.rss, rss_of(target));
}

bool go_budget_allows(struct target *target, struct request_cost cost, enum request_priority priority, char **reason) {
    update_period(target);
    const struct go_budget *budget = go_budget_of(target);
    double bytes = cost.fixed + cost.for_goroutines;
    double share = limits[priority].headroom_share;
    double headroom = headroom_of(target);
    bool exceeds_headroom = bytes > share * headroom || budget->period.spent + bytes > share * budget->period.headroom;

    double max_for_goroutines = fmax(limits[priority].rss_share * budget->period.rss, limits[priority].min_bytes);
    bool exceeds_size =
        cost.for_goroutines > 0 && budget->period.spent_on_goroutines + cost.for_goroutines > max_for_goroutines;
    if (reason && exceeds_headroom)
        *reason = xasprintf("it could take %s of the service's memory, and only %s is left before its limit",
                            units_size(bytes).text, units_size(headroom).text);
    else if (reason && exceeds_size)
        *reason = xasprintf("with %s goroutines it could take %s of the service's memory",
                            units_number(go_budget_goroutines(target)).text, units_size(bytes).text);
    return !exceeds_headroom && !exceeds_size;
}

void go_budget_spend(struct target *target, struct request_cost cost) {
    struct go_budget *budget = go_budget_of(target);
    budget->allocated += cost.fixed + cost.for_goroutines;
    budget->period.spent = fmax(budget->period.spent + cost.fixed + cost.for_goroutines, 0);
    budget->period.spent_on_goroutines = fmax(budget->period.spent_on_goroutines + cost.for_goroutines, 0);
}

void go_budget_refund(struct target *target, struct request_cost cost) {
    go_budget_spend(target, (struct request_cost){-cost.fixed, -cost.for_goroutines});
}

double go_budget_gc_seconds(struct target *target) {
    return go_cost_gc(or_else(stat_of(target, GO_HEAP_OBJECTS), 0), go_budget_goroutines(target));
}

enum gc_budget go_budget_for_gc(struct target *target) {
    const struct run_context *ctx = target->context;
    double duration = timestamp_seconds(ctx->schedule.duration);
    /* The prediction can be far too low, as for a heap that is swapped out. */
    bool took_long = timestamp_seconds(go_budget_of(target)->forced_gc_time) > fmax(0.05 * duration, 4);
    if (ctx->options->no_gc || ctx->interrupted || ctx->phase == RUN_WAITING || took_long)
        return GC_BUDGET_NONE;

    double local_cores = target->pid ? system_usable_cores(target->pid) : NAN;
    double capacity = duration * or_else(fmin(local_cores, stat_of(target, GO_MAX_PROCS)), DEFAULT_CORES);
    double seconds = go_budget_gc_seconds(target);
    if (4 * seconds <= fmax(0.01 * capacity, 1))
        return GC_BUDGET_FULL;
    return 2 * seconds <= fmax(0.05 * capacity, 4) ? GC_BUDGET_TWO : GC_BUDGET_NONE;
}

void go_budget_count_gc(struct target *target, int64_t sent) {
    struct go_budget *budget = go_budget_of(target);
    budget->forced_gcs++;
    budget->forced_gc_time += loop_now() - sent;
}

void go_budget_start_gc(struct target *target) {
    struct go_budget *budget = go_budget_of(target);
    budget->is_forcing_gc = true;
    budget->period.spent_before_gc = budget->period.spent_on_goroutines;
}

void go_budget_end_gc(struct target *target, int64_t sent, bool has_run) {
    struct go_budget *budget = go_budget_of(target);
    budget->is_forcing_gc = false;
    if (!has_run)
        return;
    go_budget_count_gc(target, sent);
    budget->period.spent = fmax(budget->period.spent - budget->period.spent_before_gc, 0);
    budget->period.spent_on_goroutines = fmax(budget->period.spent_on_goroutines - budget->period.spent_before_gc, 0);
}
