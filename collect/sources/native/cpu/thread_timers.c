#include "sources/native/cpu/thread_timers.h"

#include <math.h>
#include <time.h>

#include "sources/native/tree_stats.h"

/* Opening the timers of thousands of threads is slow. So a cycle lasts at least this many times as long as that. */
enum { CYCLE_PER_REOPENING = 200 };

/* The largest factor by which samples are scaled up for time lost to closing. A larger one would rest on too few
 * samples. */
#define MAX_CORRECTION 4.0

struct sampling_burst {
    int64_t start, end; /* as planned; samples after `end` are dropped if the burst ends late */
    double weight;      /* the time since the previous burst ended, divided by this one's length */
};

struct thread_timers {
    struct target *target;
    cpu_sample_callback *on_record;
    void *context;
    struct perf_event_attr event;
    struct recorder *recorder;
    struct sampling_plan plan;
    enum { TIMERS_CLOSED, TIMERS_DISABLED, TIMERS_ON } state;
    struct sampling_burst burst;
    struct timer timer;
    int64_t reopening_ns;    /* the collector's CPU time to close and reopen the timers */
    struct tree_stats stats; /* at the start of the last burst */

    /* Totals over the bursts that ended by closing the timers: the time that was sampled, and the time that was
     * counted. */
    double closed_sampled_ns, closed_counted_ns;

    /* Since the kernel's count was last read. */
    int64_t counted_ns, samples, exits;
    struct thread_timer_totals totals;
};

static bool in_bursts(const struct thread_timers *timers) {
    return timers->plan.parts > 1;
}

/* A timer that is closed loses a random part of a period. Later samples are scaled up by this factor to compensate. */
static double correction(const struct thread_timers *timers) {
    if (!timers->plan.close_between_bursts || timers->closed_sampled_ns == 0)
        return 1;
    return fmin(timers->closed_counted_ns / timers->closed_sampled_ns, MAX_CORRECTION);
}

static void handle_record(void *context, size_t event, const struct perf_record *record) {
    (void)event;
    struct thread_timers *timers = context;
    if (record->type == PERF_RECORD_EXIT)
        timers->exits++;
    if (record->type == PERF_RECORD_SAMPLE)
        timers->samples++;
    double weight = 1;
    if (in_bursts(timers)) {
        if (record->time < timers->burst.start || record->time > timers->burst.end)
            return;
        weight = timers->burst.weight * correction(timers);
    }
    timers->on_record(timers->context, timers->recorder, record, llround(weight * (double)timers->plan.period));
}

/* The unsampled time is the kernel's count minus the samples, but at most one period for each timer that has ended.
 * That bound matters when kernel time is counted but may not be sampled. */
static void add_to_totals(struct thread_timers *timers, double scale, bool closing) {
    if (!timers->exits && !closing)
        return;
    struct recorder_count count = recorder_read_count(timers->recorder);
    int64_t cpu_ns = count.total - timers->counted_ns;
    int64_t ended = timers->exits;
    if (closing)
        ended += count.nonzero;
    double sampled_ns = (double)(timers->samples * timers->plan.period);
    double missed_ns = fmax(0, fmin((double)cpu_ns - sampled_ns, (double)(ended * timers->plan.period)));
    double corrected_ns = (correction(timers) - 1) * sampled_ns;
    if (closing && !timers->exits) {
        timers->closed_sampled_ns += sampled_ns;
        timers->closed_counted_ns += sampled_ns + missed_ns;
    }
    timers->totals.cpu_ns += scale * (double)cpu_ns;
    timers->totals.unsampled_ns += scale * (missed_ns - corrected_ns);
    timers->totals.exits += scale * (double)timers->exits;
    timers->counted_ns = count.total;
    timers->samples = timers->exits = 0;
}

static int64_t own_cpu_ns(void) {
    struct timespec time = {0};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static int turn_on(struct thread_timers *timers) {
    int errnum = 0;
    if (timers->state == TIMERS_CLOSED) {
        int64_t before = own_cpu_ns();
        timers->event.sample_period = (uint64_t)timers->plan.period;
        errnum = recorder_add(timers->recorder, timers->event);
        timers->reopening_ns = 2 * (own_cpu_ns() - before); /* closing takes about as long */
    } else {
        recorder_enable(timers->recorder, 0, true);
    }
    if (!errnum)
        timers->state = TIMERS_ON;
    return errnum;
}

static void turn_off(struct thread_timers *timers, bool close) {
    if (timers->state == TIMERS_ON) {
        recorder_enable(timers->recorder, 0, false);
        double scale = 1;
        if (in_bursts(timers)) {
            int64_t planned = timers->burst.end - timers->burst.start;
            scale = timers->burst.weight * (double)planned / (double)MAX(planned, loop_now() - timers->burst.start);
        }
        recorder_drain(timers->recorder);
        add_to_totals(timers, scale, close && timers->plan.close_between_bursts);
        timers->state = TIMERS_DISABLED;
    }
    if (close && timers->state == TIMERS_DISABLED) {
        recorder_remove_events(timers->recorder);
        timers->counted_ns = timers->samples = timers->exits = 0;
        timers->state = TIMERS_CLOSED;
    }
}

static int64_t burst_length(const struct thread_timers *timers) {
    int64_t cycle = timers->plan.cycle;
    if (timers->plan.close_between_bursts)
        cycle = MAX(cycle, MIN(CYCLE_PER_REOPENING * timers->reopening_ns, timers->target->context->schedule.interval));
    return cycle / timers->plan.parts;
}

/* Disabled timers give no fork or mmap records, so the task table is reset if processes or mappings have changed. */
static void refresh_tasks(struct thread_timers *timers) {
    struct tree_stats now = tree_stats_read(timers->target, false);
    if (!tree_stats_same_processes(&timers->stats, &now) || now.code_kib != timers->stats.code_kib)
        perf_tasks_reset(recorder_tasks(timers->recorder));
    tree_stats_free(&timers->stats);
    timers->stats = now;
}

static void start_burst(struct thread_timers *timers) {
    refresh_tasks(timers);
    turn_on(timers);
    int64_t start = loop_now(), length = burst_length(timers);
    double weight = (double)(start + length - timers->burst.end) / (double)length;
    timers->burst = (struct sampling_burst){start, start + length, weight};
}

static void arm_next_burst(struct thread_timers *timers) {
    int64_t pause = burst_length(timers) * (timers->plan.parts - 1);
    loop_arm(timers->target->context->loop, &timers->timer, timers->burst.end + pause);
}

static void on_burst_timer(void *context) {
    struct thread_timers *timers = context;
    if (timers->state == TIMERS_ON)
        turn_off(timers, timers->plan.close_between_bursts);
    else
        start_burst(timers);
    if (timers->state == TIMERS_ON)
        loop_arm(timers->target->context->loop, &timers->timer, timers->burst.end);
    else
        arm_next_burst(timers);
}

void thread_timers_set_plan(struct thread_timers *timers, struct sampling_plan plan) {
    struct sampling_plan old = timers->plan;
    bool is_same =
        plan.period == old.period && plan.parts == old.parts && plan.close_between_bursts == old.close_between_bursts;
    if (is_same && (in_bursts(timers) || timers->state == TIMERS_ON))
        return;
    loop_disarm(timers->target->context->loop, &timers->timer);
    int64_t sampled_until = in_bursts(timers) ? MIN(timers->burst.end, loop_now()) : loop_now();
    turn_off(timers, true);
    timers->plan = plan;
    timers->closed_sampled_ns = timers->closed_counted_ns = 0;
    if (in_bursts(timers)) {
        timers->burst = (struct sampling_burst){.end = sampled_until};
        arm_next_burst(timers);
    } else {
        perf_tasks_reset(recorder_tasks(timers->recorder));
        turn_on(timers);
    }
}

int thread_timers_open(struct target *target, struct perf_event_attr event, cpu_sample_callback *on_record,
                       void *context, struct thread_timers **out) {
    struct thread_timers *timers = xmalloc(sizeof *timers);
    *timers = (struct thread_timers){.target = target,
                                     .on_record = on_record,
                                     .context = context,
                                     .event = event,
                                     .recorder = recorder_new(target, handle_record, timers),
                                     .plan = {.period = (int64_t)event.sample_period, .parts = 1},
                                     .state = TIMERS_CLOSED,
                                     .timer = {.fire = on_burst_timer, .context = timers}};
    int errnum = turn_on(timers);
    if (errnum)
        thread_timers_free(timers);
    else
        *out = timers;
    return errnum;
}

void thread_timers_free(struct thread_timers *timers) {
    if (!timers)
        return;
    loop_disarm(timers->target->context->loop, &timers->timer);
    recorder_free(timers->recorder);
    tree_stats_free(&timers->stats);
    free(timers);
}

struct thread_timer_totals thread_timers_drain(struct thread_timers *timers) {
    recorder_drain(timers->recorder);
    if (timers->state == TIMERS_ON && !in_bursts(timers))
        add_to_totals(timers, 1, false);
    timers->totals.lost = recorder_lost(timers->recorder);
    return timers->totals;
}

void thread_timers_stop(struct thread_timers *timers) {
    loop_disarm(timers->target->context->loop, &timers->timer);
    turn_off(timers, false);
}

size_t thread_timers_missed(const struct thread_timers *timers) {
    return recorder_missed_threads(timers->recorder);
}
