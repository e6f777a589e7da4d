/* Which of the sampled time was CPU. The profiler samples every thread, whether it runs, waits or is ready to run, and
 * several runtimes flag running managed code as they flag a sleeper. So the known waits go by their frames, and the
 * rest share what the process's own counter says that it used, the surest first. */
#include <math.h>

#include "formats/nettrace/nettrace_profiles.h"

/* Threads that stay long in unknown native code ran only if the counter leaves room for this much of their time. */
#define MIN_EXPLAINED_SHARE 0.7

#define COUNTER_MARGIN (5 * SECOND)

/* A short burst of samples may fall before the counter's first reading, or after its last. */
static double cpu_usage(const struct nettrace *process, const struct nettrace_window *window) {
    double usage = nettrace_counters_mean(process, "cpu_usage", window->start, window->end);
    return isnan(usage) ? nettrace_counters_mean(process, "cpu_usage", window->start - COUNTER_MARGIN,
                                                 window->end + COUNTER_MARGIN)
                        : usage;
}

/* Under a CPU quota the counter is a share of fewer processors than the header has, which shows as more CPU than the
 * sampled threads, the collector and a core's worth of compiler could have used. */
static double measured_cores(const struct nettrace *process, const struct nettrace_window *window, double sampled) {
    double processors = nettrace_process_processors(process);
    double cores = cpu_usage(process, window) / 100 * processors;
    double pauses = nettrace_counters_mean(process, "gc_pause_seconds", window->start, window->end);
    return cores > 0 && cores <= fmin(processors, sampled + fmax(pauses, 0) * processors + 1) ? cores : NAN;
}

/* Sets the part of each stay's time that was CPU, and returns the cores that no sample accounts for. */
static double distribute_cpu(const struct nettrace *process, const struct nettrace_window *window,
                             const double *threads, double *parts) {
    double counted = measured_cores(process, window,
                                    threads[RUN_MANAGED] + threads[RUN_NATIVE_BRIEF] + threads[RUN_NATIVE_LONG] +
                                        threads[RUN_PARKED]);
    double processors = nettrace_process_processors(process) ? (double)nettrace_process_processors(process) : INFINITY;
    double left = isnan(counted) ? processors : counted;
    for (enum nettrace_run_class stay = 0; stay < RUN_CLASS_COUNT; stay++) {
        bool doubtful =
            stay >= RUN_NATIVE_LONG && (isnan(counted) || left < MIN_EXPLAINED_SHARE * fmin(threads[stay], processors));
        double cores = doubtful ? 0 : fmin(left, threads[stay]);
        parts[stay] = cores > 0 ? cores / threads[stay] : 0;
        left -= cores;
    }
    return isnan(counted) ? 0 : left;
}

static int64_t scale_time(double whole, double part) {
    return llround(fmin(fmax(whole * part, 0), (double)(INT64_MAX / 2)));
}

static struct profile *new_profile(struct sink *sink, enum profile_kind kind, const struct nettrace_window *window) {
    struct profile *profile = nettrace_profiles_new(sink, kind, window->start, window->end);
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
    double threads[RUN_CLASS_COUNT + 1] = {0}; /* how many, on average; the last are those that wait */
    double parts[RUN_CLASS_COUNT + 1] = {0};
    vec_each(sum, &window->sums)
        threads[nettrace_stacks_run_class(stacks, (*sum)->key)] +=
            (double)(*sum)->amount / (double)(window->end - window->start);
    double unseen = distribute_cpu(process, window, threads, parts);

    struct profile *cpu = new_profile(sink, PROFILE_CPU, window);
    struct profile *wall = new_profile(sink, PROFILE_WALL, window);
    vec_each(each, &window->sums) {
        const struct nettrace_sum *sum = *each;
        enum nettrace_run_class stay = nettrace_stacks_run_class(stacks, sum->key);
        enum nettrace_activity doing = (stay == RUN_NATIVE_LONG || stay == RUN_PARKED) && parts[stay] == 0
                                           ? THREAD_ACTIVITY_OTHER
                                           : nettrace_stacks_activity(stacks, sum->key.stack);
        stack_id stack = nettrace_stacks_publish(stacks, sum->key.stack, doing);
        profile_add_sample(wall, stack, 0, (int64_t[]){sum->count, sum->amount});
        if (parts[stay] > 0)
            profile_add_sample(cpu, stack, 0, (int64_t[]){sum->count, scale_time((double)sum->amount, parts[stay])});
    }
    add_unsampled_cpu(cpu, unseen);
    profile_compact(cpu);
    profile_compact(wall);
}
