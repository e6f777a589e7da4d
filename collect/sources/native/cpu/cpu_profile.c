/* profile.prof for each interval. Samples are unwound as they arrive. */
#include <math.h>

#include "base/units.h"
#include "sources/native/cpu/cpu.h"
#include "sources/native/cpu/cpu_sampler.h"
#include "sources/native/cpu/proc_cpu_time.h"
#include "sources/native/cpu/spin_detector.h"

enum { MIN_SAMPLES_TO_COMPACT = 1 << 16 };

/* A thread vanishes from /proc when it exits, so the fallback reads more often than profiles are stored. */
#define FALLBACK_PERIOD SECOND

/* Unsampled time is ignored as sampling error if it is below this share of the interval's, or this many periods. */
#define MIN_UNSAMPLED_SHARE 0.1
enum { MIN_UNSAMPLED_PERIODS = 5 };

struct cpu_profiler {
    struct target *target;
    int64_t period;
    struct cpu_sampler *sampler; /* NULL if `fallback` is used instead */
    struct proc_cpu_time *fallback;
    struct timer fallback_timer;
    struct profile *profile; /* of the current interval; NULL after the last */
    size_t snapshot, compacted_count;
    bool has_exited, noted_unsampled;
    struct spin_detector spin;
};

static bool applies(const struct target *target) {
    return target_is_native(target) && target_wants(target, CAPTURE_CPU);
}

static void cpu_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *action = xasprintf("sample stacks at %lld Hz", (long long)target->context->options->frequency);
    plan->add(plan, action, "<snapshot>/profile.prof", "back to back");
    plan->add(plan, "merge those", "profile.prof", "at the end");
}

static void begin_interval(struct cpu_profiler *cpu, size_t snapshot, int64_t now) {
    struct profile *profile = profile_new(native_pool(native_of(cpu->target->context)));
    profile_add_type(profile, "samples", "count");
    profile_add_type(profile, "cpu", "nanoseconds");
    profile->kind = PROFILE_CPU;
    profile->period_type = *vec_last(&profile->types);
    profile->period = cpu->period;
    profile->time = now;
    cpu->profile = profile;
    cpu->snapshot = snapshot;
    cpu->compacted_count = 0;
}

static void on_record(void *context, struct recorder *recorder, const struct perf_record *record, int64_t cpu_ns) {
    struct cpu_profiler *cpu = context;
    if (record->type == PERF_RECORD_THROTTLE)
        target_warn(cpu->target, "cpu: the kernel holds samples back, so times are too low; lower --frequency, or "
                                 "raise the sysctl kernel.perf_event_max_sample_rate");
    if (record->type != PERF_RECORD_SAMPLE || !cpu->profile)
        return;
    struct sample sample = perf_tasks_sample(recorder_tasks(recorder), record);
    sample.stack = spin_detector_mark(&cpu->spin, cpu->profile->pool, record, sample.stack);
    profile_add_sample(cpu->profile, sample.stack, sample.labels, (int64_t[]){1, cpu_ns});
    if (cpu->profile->samples.count > MIN_SAMPLES_TO_COMPACT + 2 * cpu->compacted_count) {
        profile_compact(cpu->profile);
        cpu->compacted_count = cpu->profile->samples.count;
    }
}

static void report_lost_samples(struct cpu_profiler *cpu, uint64_t lost) {
    if (!lost)
        return;
    AUTO_FREE char *text = xasprintf("%s samples were lost", units_number((double)lost).text);
    vec_push(&cpu->profile->comments, pool_add_string(cpu->profile->pool, bytes_of(text)));
    target_note(cpu->target, CAPTURE_CPU, "%s in the interval from %s, as the collector fell behind", text,
                timestamp_format(cpu->profile->time, TIMESTAMP_RFC3339).text);
    target_warn(cpu->target, "cpu: some samples were lost, and the manifest counts them; a lower --frequency helps");
}

/* Unsampled time gets its own stack, so that the profile's total stays correct. The leaf is unnamed, because the
 * code is unknown. */
static void add_unsampled(struct cpu_profiler *cpu, double unsampled_ns) {
    struct profile *profile = cpu->profile;
    double total_ns = unsampled_ns + (double)profile_total(profile, profile->types.count - 1);
    if (unsampled_ns < MIN_UNSAMPLED_SHARE * total_ns || unsampled_ns < (double)(MIN_UNSAMPLED_PERIODS * cpu->period))
        return;
    struct frame frame = {.function = pool_add_function(profile->pool, bytes_of("[too brief to sample]"))};
    frame_id frames[] = {pool_add_unnamed_frame(profile->pool, 0, 0), pool_add_frame(profile->pool, frame)};
    int64_t cpu_ns = llround(unsampled_ns);
    profile_add_sample(profile, pool_add_stack(profile->pool, frames, COUNT_OF(frames)), 0,
                       (int64_t[]){cpu_ns / cpu->period, cpu_ns});
    if (!cpu->noted_unsampled)
        target_note(cpu->target, CAPTURE_CPU,
                    "some threads or child processes ran too briefly to be sampled; their time is in the profile as "
                    "[too brief to sample], without functions");
    cpu->noted_unsampled = true;
}

/* Reports the exit of the target's process once. Its children are still sampled, so the run goes on. */
static void notice_exit(struct cpu_profiler *cpu) {
    struct target *target = cpu->target;
    if (cpu->has_exited || !target->pid || target->launch || !target_has_ended(target))
        return;
    cpu->has_exited = true;
    target_note(target, CAPTURE_NONE, "process %d has ended", (int)target->pid);
    target_warn(target, "process %d has ended; Ctrl-C finishes the bundle", (int)target->pid);
}

static void end_interval(struct cpu_profiler *cpu, int64_t now) {
    if (!cpu->profile)
        return;
    cpu->profile->duration = now - cpu->profile->time;
    if (cpu->sampler) {
        struct cpu_sampler_gaps gaps = cpu_sampler_drain(cpu->sampler);
        report_lost_samples(cpu, gaps.lost);
        add_unsampled(cpu, gaps.unsampled_ns);
    } else {
        proc_cpu_time_add(cpu->fallback, cpu->profile);
    }
    notice_exit(cpu);
    AUTO(profile) profile = TAKE(cpu->profile);
    profile_compact(profile);
    target_store_profile(cpu->target, CAPTURE_CPU, cpu->snapshot, "profile.prof", profile);
}

static void on_fallback_timer(void *context) {
    struct cpu_profiler *cpu = context;
    if (!cpu->profile)
        return;
    proc_cpu_time_add(cpu->fallback, cpu->profile);
    loop_arm(cpu->target->context->loop, &cpu->fallback_timer, loop_now() + FALLBACK_PERIOD);
}

static void fall_back_to_proc(struct cpu_profiler *cpu, const char *reason) {
    target_fail(cpu->target, CAPTURE_CPU, NULL, "%s. The profile has each thread's time, but no functions", reason);
    cpu->fallback = proc_cpu_time_new(cpu->target, cpu->period);
    loop_arm(cpu->target->context->loop, &cpu->fallback_timer, loop_now() + FALLBACK_PERIOD);
}

/* A runtime's own sampler gives stacks, which /proc does not. */
static void defer_to_runtime_sampler(struct target *target, const char *reason) {
    AUTO_FREE char *text = xasprintf("%s. The runtime's own samples are used, which are less exact", reason);
    target_note(target, CAPTURE_CPU, "%s", text);
    target_warn(target, "cpu: %s", text);
}

static void *cpu_open(struct target *target) {
    if (!applies(target))
        return NULL;

    AUTO_FREE struct cpu_profiler *cpu = xmalloc(sizeof *cpu);
    *cpu = (struct cpu_profiler){.target = target,
                                 .period = SECOND / target->context->options->frequency,
                                 .fallback_timer = {.fire = on_fallback_timer, .context = cpu}};
    int errnum = cpu_sampler_open(target, on_record, cpu, &cpu->sampler);
    if (errnum) {
        AUTO_FREE char *reason = recorder_explain(target, errnum);
        if (target->runtime.is_dotnet && target->runtime.can_attach) {
            defer_to_runtime_sampler(target, reason);
            return NULL;
        }
        fall_back_to_proc(cpu, reason);
    }
    begin_interval(cpu, 0, run_context_date(target->context));
    return TAKE(cpu);
}

/* The next interval starts where this one ends, however long storing it takes. */
static void cpu_snapshot(void *state, size_t snapshot) {
    struct cpu_profiler *cpu = state;
    if (snapshot == 0 || snapshot == cpu->target->context->schedule.count - 1)
        return;
    int64_t now = run_context_date(cpu->target->context);
    end_interval(cpu, now);
    begin_interval(cpu, snapshot, now);
}

static void cpu_stop(void *state) {
    struct cpu_profiler *cpu = state;
    if (cpu->sampler)
        cpu_sampler_stop(cpu->sampler);
    end_interval(cpu, run_context_date(cpu->target->context));
}

static void cpu_close(void *state) {
    struct cpu_profiler *cpu = state;
    loop_disarm(cpu->target->context->loop, &cpu->fallback_timer);
    cpu_sampler_free(cpu->sampler);
    proc_cpu_time_free(cpu->fallback);
    free(cpu);
}

static bool cpu_is_sampling(const void *state) {
    const struct cpu_profiler *cpu = state;
    return cpu->sampler != NULL;
}

const struct source native_cpu_source = {.describe = cpu_describe,
                                         .open = cpu_open,
                                         .snapshot = cpu_snapshot,
                                         .stop = cpu_stop,
                                         .close = cpu_close,
                                         .is_sampling = cpu_is_sampling};
