#include "loader/plausibility.h"

#include <math.h>

#include "base/timestamp.h"
#include "base/units.h"

/* Linux's own limits on CPUs, on a process's address space, and on fds or threads. */
#define MAX_CORES 8192.0
#define MAX_BYTES 0x1p47
#define MAX_COUNT 0x1p31

/* The margin allows for a profile's duration being inexact, and for a machine that gains cores while it runs. */
static bool exceeds_machine(double cpu_seconds, double seconds, double machine_cores) {
    return cpu_seconds > MAX_CORES * seconds || cpu_seconds > 2 * machine_cores * (seconds + 1);
}

/* Describes the profile's impossible value in a string that the caller frees. Returns NULL if it has none. */
static char *impossible_in_profile(const struct profile *profile, double machine_cores) {
    size_t type = profile->default_type;
    if (profile->types.count == 0)
        return NULL;
    if (profile->kind == PROFILE_CPU && profile->duration > 0) {
        double used = fabs((double)profile_total(profile, type)) * profile_seconds_per_unit(profile);
        double seconds = timestamp_seconds(profile->duration);
        if (exceeds_machine(used, seconds, machine_cores))
            return xasprintf("%s cores in use", units_number(round(used / seconds)).text);
    } else if (profile->kind == PROFILE_HEAP && profile_find_type(profile, "inuse_space", &type)) {
        double bytes = fabs((double)profile_total(profile, type));
        if (bytes > MAX_BYTES)
            return xasprintf("a heap of %s", units_size(bytes).text);
    } else if (profile->kind == PROFILE_GOROUTINE || profile->kind == PROFILE_THREAD) {
        double count = fabs((double)profile_total(profile, type));
        if (count > MAX_COUNT)
            return xasprintf("%s %ss", units_number(count).text, profile_kind_name(profile->kind));
    }
    return NULL;
}

static void check_profiles(struct bundle *bundle, struct bundle_target *target, double machine_cores) {
    struct arena *arena = pool_arena(bundle->pool);
    AUTO_VEC(struct profile *) kept = {0};
    vec_each(profile, &target->evidence.profiles) {
        AUTO_FREE char *figure = impossible_in_profile(*profile, machine_cores);
        if (!figure) {
            vec_push(&kept, *profile);
            continue;
        }
        bundle_add_problem(bundle, PROBLEM_IMPOSSIBLE, (*profile)->file ? (*profile)->file : "",
                           "it claims %s, which is impossible, so it is not judged; `top` still shows it", figure);
        vec_push(&target->absent,
                 (struct missing_capture){profile_kind_name((*profile)->kind), "its figures are impossible"});
    }
    if (kept.count == target->evidence.profiles.count)
        return;
    struct evidence *plausible = arena_one(arena, struct evidence);
    *plausible = target->evidence;
    plausible->profiles.items = arena_copy_vec(arena, &kept);
    plausible->profiles.count = kept.count;
    target->plausible = plausible;
}

static const struct checked_metric {
    const char *name;
    bool is_cpu_time;
    double max; /* of a gauge */
} checked_metrics[] = {
    {"process_cpu_seconds_total", .is_cpu_time = true},
    {"process_resident_memory_bytes", .max = MAX_BYTES},
    {"go_memstats_heap_alloc_bytes", .max = MAX_BYTES},
    {"go_memstats_sys_bytes", .max = MAX_BYTES},
    {"process_open_fds", .max = MAX_COUNT},
    {"go_threads", .max = MAX_COUNT},
    {"go_goroutines", .max = MAX_COUNT},
};

static bool is_impossible_series(const struct checked_metric *metric, const struct series *series,
                                 double machine_cores) {
    if (metric->is_cpu_time) {
        double cpu_seconds = 0;
        double seconds = 0;
        return series_increase(series, &cpu_seconds, &seconds) && exceeds_machine(cpu_seconds, seconds, machine_cores);
    }
    vec_each(point, &series->points)
        if (point->value < 0 || point->value > metric->max)
            return true;
    return false;
}

static void check_series(struct bundle *bundle, struct evidence *evidence, double machine_cores) {
    string_id names[COUNT_OF(checked_metrics)];
    for (size_t i = 0; i < COUNT_OF(checked_metrics); i++)
        names[i] = pool_find_string(bundle->pool, checked_metrics[i].name);
    vec_each(series, &evidence->series.all) {
        for (size_t i = 0; i < COUNT_OF(checked_metrics); i++) {
            if (!names[i] || series->name != names[i])
                continue;
            if (!is_impossible_series(&checked_metrics[i], series, machine_cores))
                continue;
            bundle_add_problem(bundle, PROBLEM_IMPOSSIBLE, "",
                               "the metric %s has an impossible value, so it is not judged", checked_metrics[i].name);
            vec_each(point, &series->points)
                point->value = NAN;
        }
    }
}

void plausibility_check(struct bundle *bundle) {
    vec_each(target, &bundle->targets) {
        struct evidence *evidence = &(*target)->evidence;
        double cores = json_number(evidence_record(evidence, "system"), "cpu.cores");
        if (!(*target)->local || isnan(cores) || cores < 1)
            cores = MAX_CORES;
        check_profiles(bundle, *target, cores);
        check_series(bundle, evidence, cores);
    }
}
