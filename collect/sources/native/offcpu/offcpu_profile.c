/* offcpu.prof for each interval: where threads are blocked, and for how long. It traces context switches while that
 * is allowed and cheap. Otherwise it polls /proc many times a second, which costs the threads nothing. */
#include <errno.h>

#include "sources/native/file_syscall.h"
#include "sources/native/offcpu/offcpu.h"
#include "sources/native/offcpu/switch_trace.h"

/* The period is not a round number, so that it does not run in lockstep with the target's timers. */
#define MIN_POLL_PERIOD (23 * MILLISECOND)
#define PERIOD_PER_THREAD (MILLISECOND / 2)
#define LISTING_PERIOD (SECOND / 2)

struct offcpu_profiler {
    struct arena *arena;
    struct target *target;
    struct interval_profile interval;
    struct switch_trace *trace; /* NULL while polling */
    struct proc_thread_reader *reader;
    native_threads threads;
    int64_t listed_at, polled_at;
    struct timer timer;
};

static bool applies(const struct target *target) {
    return target_is_native(target) && !target->all_processes && !target->runtime.can_attach &&
           target_wants(target, CAPTURE_OFFCPU);
}

static void offcpu_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "trace context switches, or poll /proc", "<snapshot>/offcpu.prof", "over each interval");
}

static struct sample sample_of(struct offcpu_profiler *offcpu, const struct proc_thread *thread) {
    struct label file;
    size_t label_count = 0;
    if (thread->kind == WAIT_KIND_DISK && file_syscall_find(thread->syscall)) {
        struct pool *pool = offcpu->interval.profile->pool;
        if (file_syscall_label(pool, thread->id.tid, thread->arguments[0], &file) == FD_ON_DISK)
            label_count = 1;
    }
    return (struct sample){thread->stack, proc_thread_labels(offcpu->reader, thread, &file, label_count)};
}

/* Assumes that each blocked thread has been blocked since the previous poll. */
static void poll_threads(struct offcpu_profiler *offcpu) {
    int64_t now = loop_now();
    if (now - offcpu->listed_at >= LISTING_PERIOD) {
        offcpu->threads.count = 0;
        native_list_threads(offcpu->target, &offcpu->threads);
        offcpu->listed_at = now;
    }
    struct proc_thread thread;
    vec_each(id, &offcpu->threads) {
        if (!proc_thread_read(offcpu->reader, *id, &thread) || !thread.blocked)
            continue;
        if (offcpu->trace)
            switch_trace_add_blocked(offcpu->trace, id->tid, sample_of(offcpu, &thread), offcpu->polled_at);
        else
            interval_profile_add(&offcpu->interval, sample_of(offcpu, &thread), (int64_t[]){now - offcpu->polled_at});
    }
    offcpu->polled_at = now;
}

/* Brings the profile up to date, and changes to polling if tracing has overrun. */
static void catch_up(struct offcpu_profiler *offcpu) {
    if (offcpu->trace)
        offcpu->polled_at = switch_trace_flush(offcpu->trace);
    if (offcpu->trace && switch_trace_is_overrun(offcpu->trace)) {
        switch_trace_free(TAKE(offcpu->trace));
        target_note(offcpu->target, CAPTURE_OFFCPU,
                    "its threads switch more than %d times a second, or faster than can be read; "
                    "blocked time is sampled from here on",
                    MAX_TRACED_EVENT_RATE);
    }
    if (!offcpu->trace)
        poll_threads(offcpu);
}

static void on_timer(void *context) {
    struct offcpu_profiler *offcpu = context;
    if (offcpu->trace)
        switch_trace_drain(offcpu->trace);
    if (!offcpu->trace || switch_trace_is_overrun(offcpu->trace))
        catch_up(offcpu);
    int64_t period = MIN_POLL_PERIOD;
    if (!offcpu->trace)
        period = MAX(period, (int64_t)offcpu->threads.count * PERIOD_PER_THREAD);
    loop_arm(offcpu->target->context->loop, &offcpu->timer, loop_now() + period);
}

static void *offcpu_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct arena *arena = arena_new();
    struct offcpu_profiler *offcpu = arena_one(arena, struct offcpu_profiler);
    *offcpu = (struct offcpu_profiler){
        .arena = arena,
        .target = target,
        .interval = interval_profile_start(target, CAPTURE_OFFCPU, PROFILE_OFFCPU, "offcpu.prof"),
        .reader = proc_thread_reader_new(arena, target, CAPTURE_OFFCPU),
        .timer = {.fire = on_timer, .context = offcpu}};
    profile_add_type(offcpu->interval.profile, "off_cpu", "nanoseconds");
    return offcpu;
}

/* This waits for the first snapshot, which loads the target's symbols. A ring would overflow during that. */
static void start_profiling(struct offcpu_profiler *offcpu) {
    int errnum = switch_trace_open(&offcpu->interval, &offcpu->trace);
    if (errnum && errnum != ESRCH)
        target_note(offcpu->target, CAPTURE_OFFCPU,
                    "blocked time is sampled, as context switches can't be traced (%s); that takes root, CAP_PERFMON "
                    "or `sysctl kernel.perf_event_paranoid=1`",
                    strerror(errnum));
    offcpu->interval.start = offcpu->polled_at = loop_now();
    if (offcpu->trace)
        poll_threads(offcpu);
    loop_arm(offcpu->target->context->loop, &offcpu->timer, loop_now() + MIN_POLL_PERIOD);
}

static void end_interval(struct offcpu_profiler *offcpu, size_t next_snapshot) {
    catch_up(offcpu);
    interval_profile_store(&offcpu->interval, offcpu->polled_at, next_snapshot);
    proc_thread_reader_reset(offcpu->reader);
}

static void offcpu_snapshot(void *state, size_t snapshot) {
    struct offcpu_profiler *offcpu = state;
    if (offcpu->polled_at)
        end_interval(offcpu, snapshot);
    else
        start_profiling(offcpu);
}

static void offcpu_stop(void *state) {
    struct offcpu_profiler *offcpu = state;
    if (offcpu->polled_at && interval_profile_is_open(&offcpu->interval))
        end_interval(offcpu, offcpu->interval.snapshot);
    loop_disarm(offcpu->target->context->loop, &offcpu->timer);
    switch_trace_free(TAKE(offcpu->trace));
}

static void offcpu_close(void *state) {
    struct offcpu_profiler *offcpu = state;
    loop_disarm(offcpu->target->context->loop, &offcpu->timer);
    switch_trace_free(offcpu->trace);
    interval_profile_free(&offcpu->interval);
    vec_free(&offcpu->threads);
    arena_free(offcpu->arena);
}

const struct source native_offcpu_source = {.describe = offcpu_describe,
                                            .open = offcpu_open,
                                            .snapshot = offcpu_snapshot,
                                            .stop = offcpu_stop,
                                            .close = offcpu_close};
