/* A native process's CPU profile for each interval: samples of the kernel's cpu-clock, unwound as they arrive. */
#include <errno.h>

#include "base/units.h"
#include "sources/native/duty.h"
#include "sources/native/spin.h"
#include "sources/native/ticks.h"
#include "sources/source.h"
#include "sources/system/procfs.h"

/* Twice what perf copies. The kernel reserves it in the ring, but copies only as much as there is. */
enum { STACK_BYTES = 16 << 10, COMPACT_FROM = 1 << 16 };

/* /proc forgets a thread as it ends, so it is read more often than profiles are stored. */
#define TICKS_PERIOD SECOND

struct cpu {
    struct target *target;
    int64_t period;
    struct recorder *recorder; /* NULL: `ticks` stands in */
    struct duty *duty;
    struct ticks *ticks;
    struct timer ticks_timer;
    struct profile *profile; /* of the interval under way; NULL after the last */
    size_t snapshot, compacted;
    uint64_t lost; /* before that interval */
    bool has_exited;
    struct spin spin;
};

static bool applies(const struct target *target) {
    return target_is_native(target) && target_wants(target, CAPTURE_CPU);
}

static void cpu_describe(const struct target *target, struct plan *plan) {
    if (!applies(target))
        return;
    AUTO_FREE char *action = xasprintf("sample stacks at %lld Hz", (long long)target->run->options->frequency);
    plan->add(plan, action, "<snapshot>/profile.prof", "back to back");
    plan->add(plan, "merge those", "profile.prof", "at the end");
}

static void begin_interval(struct cpu *cpu, size_t snapshot, int64_t now) {
    struct profile *profile = cpu->profile = profile_new(native_pool(native_of(cpu->target->run)));
    profile_add_type(profile, "samples", "count");
    profile_add_type(profile, "cpu", "nanoseconds");
    profile->kind = PROFILE_CPU;
    profile->period_type = *vec_last(&profile->types);
    profile->period = cpu->period;
    profile->time = now;
    cpu->snapshot = snapshot;
    cpu->compacted = 0;
}

static void take_record(void *context, size_t event, const struct perf_record *record) {
    (void)event;
    struct cpu *cpu = context;
    if (record->type == PERF_RECORD_THROTTLE)
        target_warn(cpu->target, "cpu: the kernel holds samples back, so times are too low; lower --frequency, or "
                                 "raise the sysctl kernel.perf_event_max_sample_rate");
    if (record->type != PERF_RECORD_SAMPLE || !cpu->profile)
        return;
    struct sample sample = perf_tasks_sample(recorder_tasks(cpu->recorder), record);
    sample.stack = spin_mark(&cpu->spin, cpu->profile->pool, record, sample.stack);
    int64_t weight = duty_weight(cpu->duty);
    profile_add_sample(cpu->profile, sample.stack, sample.labels, (int64_t[]){1, weight * cpu->period});
    if (cpu->profile->samples.count > COMPACT_FROM + 2 * cpu->compacted) {
        profile_compact(cpu->profile);
        cpu->compacted = cpu->profile->samples.count;
    }
}

static void count_lost(struct cpu *cpu) {
    uint64_t lost = recorder_lost(cpu->recorder) - cpu->lost;
    cpu->lost += lost;
    if (!lost)
        return;
    AUTO_FREE char *text = xasprintf("%s samples were lost", units_number((double)lost).text);
    vec_push(&cpu->profile->comments, pool_add_string(cpu->profile->pool, bytes_of(text)));
    target_note(cpu->target, CAPTURE_CPU, "%s in the interval from %s, as the collector fell behind", text,
                timestamp_format(cpu->profile->time, TIMESTAMP_RFC3339).text);
    target_warn(cpu->target, "cpu: some samples were lost, and the manifest counts them; a lower --frequency helps");
}

/* Its children are still sampled, so the run goes on. */
static void notice_exit(struct cpu *cpu) {
    struct target *target = cpu->target;
    struct procfs_task task;
    if (cpu->has_exited || !target->pid || target->launch ||
        (procfs_read_task(target->pid, 0, &task) && (task.state != 'Z' || task.threads > 1)))
        return;
    cpu->has_exited = true;
    target_note(target, CAPTURE_NONE, "process %d has ended", (int)target->pid);
    target_warn(target, "process %d has ended; Ctrl-C finishes the bundle", (int)target->pid);
}

static void end_interval(struct cpu *cpu, int64_t now) {
    if (!cpu->profile)
        return;
    cpu->profile->duration = now - cpu->profile->time;
    if (cpu->recorder) {
        recorder_drain(cpu->recorder);
        count_lost(cpu);
    } else {
        ticks_add(cpu->ticks, cpu->profile);
    }
    notice_exit(cpu);
    AUTO(profile) profile = TAKE(cpu->profile);
    profile_compact(profile);
    target_store_profile(cpu->target, CAPTURE_CPU, cpu->snapshot, "profile.prof", profile);
}

static int start_sampling(struct cpu *cpu) {
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = (uint64_t)cpu->period,
                                    .exclude_idle = 1};
    recorder_want_stacks(&event, STACK_BYTES);
    int number = recorder_add(cpu->recorder, event);
    if (number != EACCES && number != EPERM)
        return number;
    event.exclude_kernel = 1;
    if ((number = recorder_add(cpu->recorder, event)))
        return number;
    static const char user_only[] = "time in the kernel is left out; it takes root, CAP_PERFMON, or the sysctl "
                                    "kernel.perf_event_paranoid at 1";
    target_note(cpu->target, CAPTURE_CPU, "%s", user_only);
    target_warn(cpu->target, "cpu: %s", user_only);
    return 0;
}

static void on_ticks_due(void *context) {
    struct cpu *cpu = context;
    if (!cpu->profile)
        return;
    ticks_add(cpu->ticks, cpu->profile);
    loop_arm(cpu->target->run->loop, &cpu->ticks_timer, loop_now() + TICKS_PERIOD);
}

static void fall_back(struct cpu *cpu, int number) {
    AUTO_FREE char *reason = recorder_explain(cpu->target, number);
    target_fail(cpu->target, CAPTURE_CPU, NULL, "%s. The profile has each thread's time, but no functions", reason);
    recorder_free(TAKE(cpu->recorder));
    cpu->ticks = ticks_new(cpu->target, cpu->period);
    loop_arm(cpu->target->run->loop, &cpu->ticks_timer, loop_now() + TICKS_PERIOD);
}

/* A runtime's own sampler tells more than /proc does. */
static void *give_way(struct cpu *cpu, int number) {
    AUTO_FREE char *reason = recorder_explain(cpu->target, number);
    AUTO_FREE char *text = xasprintf("%s. The runtime's own samples are used, which are less exact", reason);
    target_note(cpu->target, CAPTURE_CPU, "%s", text);
    target_warn(cpu->target, "cpu: %s", text);
    recorder_free(cpu->recorder);
    free(cpu);
    return NULL;
}

static void *cpu_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct cpu *cpu = xmalloc(sizeof *cpu);
    *cpu = (struct cpu){.target = target,
                        .period = SECOND / target->run->options->frequency,
                        .recorder = recorder_new(target, take_record, cpu),
                        .ticks_timer = {.fire = on_ticks_due, .context = cpu}};
    int number = start_sampling(cpu);
    target->is_sampled = !number;
    if (number && target->is_traced)
        return give_way(cpu, number);
    if (number)
        fall_back(cpu, number);
    else if (recorder_missed(cpu->recorder))
        target_fail(target, CAPTURE_CPU, NULL,
                    "%zu threads are not sampled; that takes root if they are another user's, or else a higher "
                    "`ulimit -Hn`",
                    recorder_missed(cpu->recorder));
    cpu->duty = number ? NULL : duty_new(target, cpu->recorder);
    begin_interval(cpu, 0, run_date(target->run));
    return cpu;
}

/* The next interval starts where this one ends, however long storing it takes. */
static void cpu_snapshot(void *state, size_t snapshot) {
    struct cpu *cpu = state;
    if (snapshot == 0 || snapshot == cpu->target->run->schedule.count - 1)
        return;
    int64_t now = run_date(cpu->target->run);
    end_interval(cpu, now);
    begin_interval(cpu, snapshot, now);
}

static void cpu_stop(void *state) {
    struct cpu *cpu = state;
    if (cpu->recorder)
        recorder_enable(cpu->recorder, 0, false);
    end_interval(cpu, run_date(cpu->target->run));
    duty_free(TAKE(cpu->duty));
}

static void cpu_close(void *state) {
    struct cpu *cpu = state;
    loop_disarm(cpu->target->run->loop, &cpu->ticks_timer);
    duty_free(cpu->duty);
    recorder_free(cpu->recorder);
    ticks_free(cpu->ticks);
    free(cpu);
}

const struct source native_cpu_source = {
    .describe = cpu_describe, .open = cpu_open, .snapshot = cpu_snapshot, .stop = cpu_stop, .close = cpu_close};
