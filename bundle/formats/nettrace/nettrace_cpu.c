#include "formats/nettrace/nettrace_cpu.h"

#include <math.h>

#include "formats/nettrace/nettrace_counters.h"

/* Threads that stay long in unknown native code count as running only if the counter covers this much of their time. */
#define MIN_EXPLAINED_SHARE 0.7

#define COUNTER_MARGIN (5 * SECOND)

/* A short burst of samples may fall before the counter's first reading or after its last, so a margin is tried too. */
static double cpu_usage(const struct nettrace *process, const struct nettrace_window *window) {
    double usage = nettrace_counters_mean(process, "cpu_usage", window->start, window->end);
    if (isnan(usage))
        usage =
            nettrace_counters_mean(process, "cpu_usage", window->start - COUNTER_MARGIN, window->end + COUNTER_MARGIN);
    return usage;
}

/* Returns the cores in use according to the counter, or NAN if that is missing or implausible. Under a CPU quota, the
 * counter is a share of fewer processors than the header has. It then appears to be more than the sampled threads, the
 * garbage collector and one core of JIT compilation could have used. */
static double measured_cores(const struct nettrace *process, const struct nettrace_window *window, double sampled) {
    double processors = nettrace_process_processors(process);
    double cores = cpu_usage(process, window) / 100 * processors;
    double pauses = nettrace_counters_mean(process, "gc_pause_seconds", window->start, window->end);
    double max_cores = fmin(processors, sampled + fmax(pauses, 0) * processors + 1);
    return cores > 0 && cores <= max_cores ? cores : NAN;
}

/* Sets the share of each run class's time that was CPU time. Returns the cores that no sample accounts for. */
static double distribute_cpu(const struct nettrace *process, const struct nettrace_window *window,
                             const double *threads, double *cpu_shares) {
    double sampled = threads[RUN_MANAGED] + threads[RUN_NATIVE_BRIEF] + threads[RUN_NATIVE_LONG] + threads[RUN_PARKED];
    double measured = measured_cores(process, window, sampled);
    double processors = nettrace_process_processors(process);
    if (processors == 0)
        processors = INFINITY;
    double remaining = isnan(measured) ? processors : measured;
    for (enum nettrace_run_class run_class = 0; run_class < RUN_CLASS_COUNT; run_class++) {
        bool is_explained = !isnan(measured) && remaining >= MIN_EXPLAINED_SHARE * fmin(threads[run_class], processors);
        if (run_class >= RUN_NATIVE_LONG && !is_explained)
            continue;
        double cores = fmin(remaining, threads[run_class]);
        if (cores > 0)
            cpu_shares[run_class] = cores / threads[run_class];
        remaining -= cores;
    }
    return isnan(measured) ? 0 : remaining;
}

static int64_t scale_time(double time, double share) {
    return llround(fmin(fmax(time * share, 0), (double)(INT64_MAX / 2)));
}

static struct profile *new_profile(struct sink *sink, enum profile_kind kind, const struct nettrace_window *window) {
    struct profile *profile = nettrace_window_add_profile(window, kind, sink);
    profile_add_type(profile, "samples", "count");
    profile_add_type(profile, profile_kind_name(kind), "nanoseconds");
    profile->period_type = *vec_last(&profile->types);
    profile->period = MILLISECOND;
    return profile;
}

static void add_unsampled_cpu(struct profile *cpu, double cores) {
    struct frame frame = {.function = pool_add_function(cpu->pool, bytes_of("[outside managed code]"))};
    frame_id leaf = pool_add_frame(cpu->pool, frame);
    profile_add_sample(cpu, pool_add_stack(cpu->pool, &leaf, 1), 0,
                       (int64_t[]){0, scale_time((double)cpu->duration, cores)});
}

void nettrace_cpu_publish(const struct nettrace *process, struct nettrace_stacks *stacks,
                          const struct nettrace_window *window, struct sink *sink) {
    double threads[RUN_CLASS_COUNT + 1] = {
        0}; /* the mean number of threads in each class; the last entry is for waits */
    double cpu_shares[RUN_CLASS_COUNT + 1] = {0};
    vec_each(sum, &window->sums)
        threads[nettrace_stacks_run_class(stacks, (*sum)->key)] +=
            (double)(*sum)->amount / (double)(window->end - window->start);
    double unsampled_cores = distribute_cpu(process, window, threads, cpu_shares);

    struct profile *cpu = new_profile(sink, PROFILE_CPU, window);
    struct profile *wall = new_profile(sink, PROFILE_WALL, window);
    vec_each(item, &window->sums) {
        const struct nettrace_sum *sum = *item;
        enum nettrace_run_class run_class = nettrace_stacks_run_class(stacks, sum->key);
        enum nettrace_activity activity = nettrace_stacks_activity(stacks, sum->key.stack);
        if ((run_class == RUN_NATIVE_LONG || run_class == RUN_PARKED) && cpu_shares[run_class] == 0)
            activity = THREAD_ACTIVITY_OTHER;
        stack_id stack = nettrace_stacks_publish(stacks, sum->key.stack, activity);
        profile_add_sample(wall, stack, 0, (int64_t[]){sum->count, sum->amount});
        if (cpu_shares[run_class] > 0)
            profile_add_sample(cpu, stack, 0,
                               (int64_t[]){sum->count, scale_time((double)sum->amount, cpu_shares[run_class])});
    }
    add_unsampled_cpu(cpu, unsampled_cores);
    profile_compact(cpu);
    profile_compact(wall);
}
