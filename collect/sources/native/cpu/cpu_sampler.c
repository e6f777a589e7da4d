#include "sources/native/cpu/cpu_sampler.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

#include "sources/native/cpu/pid_filter.h"
#include "sources/native/cpu/thread_timers.h"
#include "sources/native/tree_stats.h"

/* Twice perf's default. The kernel reserves this much in the ring, but copies only what the stack has. */
enum { STACK_BYTES = 16 << 10 };

/* The cost of a per-thread timer at each context switch, and on each CPU at a fork and its exit, in a virtual
 * machine. */
#define TIMER_EVENT_COST_S 3e-6

/* Bursts give a worse profile than per-CPU timers, so they need a higher rate of such events per second. */
enum { MIN_EVENTS_FOR_BURSTS = 10000 };

/* Short-lived threads matter once their unsampled time exceeds this share of the total, and this many periods. */
#define MAX_UNSAMPLED_SHARE 0.2
enum { MIN_UNSAMPLED_PERIODS = 5, SAMPLES_PER_SHORT_THREAD = 4 };

/* A review reads one file for each thread. So after the first few checks, only some of them do one. */
#define FIRST_CHECK_PERIOD (277 * MILLISECOND)
#define CHECK_PERIOD (777 * MILLISECOND)
enum { FIRST_CHECKS = 4, CHECKS_PER_REVIEW = 8 };

struct cpu_sampler {
    struct target *target;
    cpu_sample_callback *on_record;
    void *context;
    struct perf_event_attr event;

    /* One of the two is NULL. */
    struct thread_timers *thread_timers;
    struct recorder *cpu_timers;

    int64_t max_period; /* the longest period that still samples short-lived threads */
    struct timer timer;
    size_t checks;
    struct tree_stats stats;             /* at the last review */
    struct thread_timer_totals reviewed; /* at the last review */
    struct cpu_sampler_gaps earlier;     /* of the timers that have been closed */
    struct cpu_sampler_gaps reported;    /* the total up to the last drain */
    bool noted_cpu_timers, noted_bursts;
};

static int64_t base_period(const struct cpu_sampler *sampler) {
    return (int64_t)sampler->event.sample_period;
}

static void on_cpu_timer_record(void *context, size_t event, const struct perf_record *record) {
    (void)event;
    struct cpu_sampler *sampler = context;
    sampler->on_record(sampler->context, sampler->cpu_timers, record, base_period(sampler));
}

static struct cpu_sampler_gaps drain_timers(struct cpu_sampler *sampler) {
    struct cpu_sampler_gaps gaps = sampler->earlier;
    if (sampler->cpu_timers) {
        recorder_drain(sampler->cpu_timers);
        gaps.lost += recorder_lost(sampler->cpu_timers);
    } else {
        struct thread_timer_totals totals = thread_timers_drain(sampler->thread_timers);
        gaps.lost += totals.lost;
        gaps.unsampled_ns += totals.unsampled_ns;
    }
    return gaps;
}

static void stop_timers(struct cpu_sampler *sampler) {
    if (sampler->cpu_timers)
        recorder_enable(sampler->cpu_timers, 0, false);
    else
        thread_timers_stop(sampler->thread_timers);
}

static void close_timers(struct cpu_sampler *sampler) {
    stop_timers(sampler);
    sampler->earlier = drain_timers(sampler);
    recorder_free(TAKE(sampler->cpu_timers));
    thread_timers_free(TAKE(sampler->thread_timers));
    sampler->reviewed = (struct thread_timer_totals){0};
}

/* If this or the next function fails, the current timers stay. */
static bool change_to_cpu_timers(struct cpu_sampler *sampler, const struct tree_stats *stats) {
    int filter_fd = pid_filter_load(stats->pids.items, stats->pids.count);
    if (filter_fd < 0)
        return false;
    struct recorder *recorder = recorder_new_per_cpu(sampler->target, filter_fd, on_cpu_timer_record, sampler);
    int errnum = recorder_add(recorder, sampler->event);
    close(filter_fd);
    if (errnum) {
        recorder_free(recorder);
        return false;
    }
    close_timers(sampler);
    sampler->cpu_timers = recorder;
    return true;
}

static bool change_to_thread_timers(struct cpu_sampler *sampler) {
    struct thread_timers *timers = NULL;
    if (thread_timers_open(sampler->target, sampler->event, sampler->on_record, sampler->context, &timers) != 0)
        return false;
    close_timers(sampler);
    sampler->thread_timers = timers;
    return true;
}

static void replace_stats(struct cpu_sampler *sampler, struct tree_stats stats) {
    tree_stats_free(&sampler->stats);
    sampler->stats = stats;
}

static struct thread_timer_totals totals_since_review(struct cpu_sampler *sampler) {
    struct thread_timer_totals now = thread_timers_drain(sampler->thread_timers);
    return (struct thread_timer_totals){.cpu_ns = now.cpu_ns - sampler->reviewed.cpu_ns,
                                        .unsampled_ns = now.unsampled_ns - sampler->reviewed.unsampled_ns,
                                        .exits = now.exits - sampler->reviewed.exits};
}

static bool misses_short_threads(const struct cpu_sampler *sampler, struct thread_timer_totals recent) {
    return recent.exits > 0 && recent.unsampled_ns > MAX_UNSAMPLED_SHARE * recent.cpu_ns &&
           recent.unsampled_ns > (double)(MIN_UNSAMPLED_PERIODS * base_period(sampler));
}

static void update_max_period(struct cpu_sampler *sampler, struct thread_timer_totals recent) {
    /* At the base period, each thread that ends loses less than one period. */
    double max_loss_ns = recent.exits * (double)base_period(sampler);
    if (misses_short_threads(sampler, recent)) {
        int64_t needed = llround(recent.unsampled_ns / recent.exits / SAMPLES_PER_SHORT_THREAD);
        sampler->max_period = MIN(needed, sampler->max_period / 2);
    } else if (max_loss_ns <= MAX_UNSAMPLED_SHARE * recent.cpu_ns && sampler->checks > FIRST_CHECKS) {
        sampler->max_period = base_period(sampler);
    }
}

static void note_once(struct cpu_sampler *sampler, bool *noted, double switch_rate, const char *method) {
    if (*noted)
        return;
    *noted = true;
    if (sampler->max_period < base_period(sampler))
        target_note(sampler->target, CAPTURE_CPU, "its threads or child processes are short-lived, so %s", method);
    else
        target_note(sampler->target, CAPTURE_CPU, "it switches threads %.0f times a second, so %s", switch_rate,
                    method);
}

/* Estimates what the per-thread timers cost and miss. Then it changes to per-CPU timers, or updates the duty cycle. */
static void review(struct cpu_sampler *sampler, struct thread_timer_totals recent) {
    struct tree_stats now = tree_stats_read(sampler->target, true);
    double seconds = timestamp_seconds(MAX(now.time - sampler->stats.time, 1));
    double switch_rate = fmax(0, tree_stats_switch_rate(&sampler->stats, &now));
    double event_rate = switch_rate + recent.exits * (double)sysconf(_SC_NPROCESSORS_ONLN) / seconds;
    double cpu_s = fmax(0, now.running_s - sampler->stats.running_s);
    if (recent.exits > 0) /* /proc no longer has the time of threads that exited */
        cpu_s = fmax(cpu_s, recent.cpu_ns / SECOND);
    double cost = event_rate * TIMER_EVENT_COST_S / fmax(cpu_s / seconds, TIMER_EVENT_COST_S);
    bool is_stable = tree_stats_same_processes(&sampler->stats, &now);
    replace_stats(sampler, now);
    update_max_period(sampler, recent);

    bool is_costly = event_rate >= HIGH_SWITCH_RATE && cost > SAMPLING_PLAN_MAX_COST;
    bool has_short_threads = sampler->max_period < base_period(sampler);
    if ((is_costly || has_short_threads) && is_stable && change_to_cpu_timers(sampler, &now)) {
        note_once(sampler, &sampler->noted_cpu_timers, switch_rate,
                  "it is sampled by a timer on each CPU, which can miss the first second of a child process");
        return;
    }

    /* A user who asks for a higher frequency accepts its cost. */
    bool limit_cost =
        event_rate >= MIN_EVENTS_FOR_BURSTS && sampler->target->context->options->frequency <= DEFAULT_FREQUENCY;
    struct sampling_plan plan =
        sampling_plan_make((struct sampling_needs){.base_period = base_period(sampler),
                                                   .max_period = sampler->max_period,
                                                   .interval = sampler->target->context->schedule.interval,
                                                   .timer_cost = limit_cost ? cost : 0});
    thread_timers_set_plan(sampler->thread_timers, plan);
    sampler->reviewed = thread_timers_drain(sampler->thread_timers);
    if (plan.parts > 1)
        note_once(sampler, &sampler->noted_bursts, switch_rate,
                  "it is sampled a part of the time, at a higher frequency, and the samples are scaled up");
}

static void check_thread_timers(struct cpu_sampler *sampler) {
    struct thread_timer_totals recent = totals_since_review(sampler);
    if (sampler->checks <= FIRST_CHECKS || sampler->checks % CHECKS_PER_REVIEW == 0 ||
        misses_short_threads(sampler, recent))
        review(sampler, recent);
}

/* Per-CPU timers give no fork or mmap records, because they would give those of every process. So this polls for
 * both. It also replaces the filter once a process has exited, because its pid may be reused. */
static void check_cpu_timers(struct cpu_sampler *sampler) {
    recorder_drain(sampler->cpu_timers);
    struct tree_stats now = tree_stats_read(sampler->target, false);
    if (now.code_kib != sampler->stats.code_kib)
        perf_tasks_reset(recorder_tasks(sampler->cpu_timers));
    if (tree_stats_same_processes(&sampler->stats, &now)) {
        sampler->stats.code_kib = now.code_kib;
    } else if (change_to_thread_timers(sampler)) {
        replace_stats(sampler, tree_stats_read(sampler->target, true));
        sampler->checks = 0;
    } else if (change_to_cpu_timers(sampler, &now)) {
        replace_stats(sampler, now);
        return;
    }
    tree_stats_free(&now);
}

static void arm_check(struct cpu_sampler *sampler) {
    int64_t period = sampler->checks < FIRST_CHECKS ? FIRST_CHECK_PERIOD : CHECK_PERIOD;
    loop_arm(sampler->target->context->loop, &sampler->timer, loop_now() + period);
}

static void on_check_due(void *context) {
    struct cpu_sampler *sampler = context;
    sampler->checks++;
    if (sampler->cpu_timers)
        check_cpu_timers(sampler);
    else
        check_thread_timers(sampler);
    arm_check(sampler);
}

static int open_timers(struct cpu_sampler *sampler) {
    struct target *target = sampler->target;
    if (!target->all_processes)
        return thread_timers_open(target, sampler->event, sampler->on_record, sampler->context,
                                  &sampler->thread_timers);
    if (!sampler->cpu_timers)
        sampler->cpu_timers = recorder_new(target, on_cpu_timer_record, sampler);
    return recorder_add(sampler->cpu_timers, sampler->event);
}

static int start(struct cpu_sampler *sampler) {
    int errnum = open_timers(sampler);
    if (errnum != EACCES && errnum != EPERM)
        return errnum;
    sampler->event.exclude_kernel = 1;
    errnum = open_timers(sampler);
    if (errnum)
        return errnum;
    static const char user_only[] = "time in the kernel is left out; it takes root, CAP_PERFMON, or the sysctl "
                                    "kernel.perf_event_paranoid at 1";
    target_note(sampler->target, CAPTURE_CPU, "%s", user_only);
    target_warn(sampler->target, "cpu: %s", user_only);
    return 0;
}

int cpu_sampler_open(struct target *target, cpu_sample_callback *on_record, void *context, struct cpu_sampler **out) {
    int64_t period = SECOND / target->context->options->frequency;
    struct cpu_sampler *sampler = xmalloc(sizeof *sampler);
    *sampler = (struct cpu_sampler){.target = target,
                                    .on_record = on_record,
                                    .context = context,
                                    .event = {.type = PERF_TYPE_SOFTWARE,
                                              .config = PERF_COUNT_SW_CPU_CLOCK,
                                              .sample_period = (uint64_t)period,
                                              .exclude_idle = 1},
                                    .max_period = period,
                                    .timer = {.fire = on_check_due, .context = sampler}};
    recorder_request_stacks(&sampler->event, STACK_BYTES);
    int errnum = start(sampler);
    if (errnum) {
        cpu_sampler_free(sampler);
        return errnum;
    }
    *out = sampler;
    if (target->all_processes)
        return 0;
    size_t missed = thread_timers_missed(sampler->thread_timers);
    if (missed)
        target_fail(target, CAPTURE_CPU, NULL,
                    "%zu threads are not sampled; that takes root if they are another user's, or else a higher "
                    "`ulimit -Hn`",
                    missed);
    sampler->stats = tree_stats_read(target, true);
    arm_check(sampler);
    return 0;
}

void cpu_sampler_free(struct cpu_sampler *sampler) {
    if (!sampler)
        return;
    loop_disarm(sampler->target->context->loop, &sampler->timer);
    recorder_free(sampler->cpu_timers);
    thread_timers_free(sampler->thread_timers);
    tree_stats_free(&sampler->stats);
    free(sampler);
}

struct cpu_sampler_gaps cpu_sampler_drain(struct cpu_sampler *sampler) {
    struct cpu_sampler_gaps before = sampler->reported;
    sampler->reported = drain_timers(sampler);
    return (struct cpu_sampler_gaps){sampler->reported.lost - before.lost,
                                     sampler->reported.unsampled_ns - before.unsampled_ns};
}

void cpu_sampler_stop(struct cpu_sampler *sampler) {
    loop_disarm(sampler->target->context->loop, &sampler->timer);
    stop_timers(sampler);
}
