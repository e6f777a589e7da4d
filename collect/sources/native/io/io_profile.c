/* io.prof for each interval: the bytes and time of disk I/O, by stack and file.
 *
 * Tracing system calls makes all of them a little slower. So it polls /proc/PID/io, and starts to trace only once
 * the target uses a disk. From then on, a review each second checks whether the target is busy with system calls or
 * context switches. A busy target is traced only while its disk use is heavy, and then with a duty cycle. */
#include <math.h>

#include "core/target_processes.h"
#include "sources/native/io/io_trace.h"
#include "sources/native/tree_stats.h"
#include "sources/source.h"

#define POLL_PERIOD (100 * MILLISECOND)
#define DRAIN_PERIOD (20 * MILLISECOND)
#define REVIEW_PERIOD SECOND

/* Tracing can slow a busy target by a tenth, so each traced review period is followed by this pause. */
#define PAUSE_WHEN_BUSY (5 * REVIEW_PERIOD)

/* Calls per second. Above the first rate, calls are sampled, about as often as the CPU is. */
enum { MAX_UNSAMPLED_CALL_RATE = MAX_TRACED_EVENT_RATE / 2, TARGET_SAMPLE_RATE = 100 };

/* Reads and writes per second that make a target busy, and bytes per second that make its disk use heavy. */
enum { BUSY_CALL_RATE = 10000, HEAVY_BYTE_RATE = 1 << 20 };

struct io_counters {
    int64_t time;
    double calls;         /* reads and writes, including those on sockets */
    double read, written; /* bytes read from and written to a disk */
};

struct io_profiler {
    struct target *target;
    struct interval_profile interval;
    struct io_trace *trace; /* or NULL */
    uint64_t period;        /* 0 while it is not traced */
    struct io_counters polled, at_start;
    procfs_tasks processes;
    int64_t listed_at;
    struct timer timer;
    bool refused, noted_period;
    int64_t paused_until; /* 0 until the first pause */
    int64_t paused;       /* the total in this interval */

    /* As of the last review. Reviews begin when tracing first starts. */
    struct io_counters reviewed;
    struct tree_stats stats;
    bool is_suspended; /* it is busy and its disk use is light, so it is not traced */
};

static bool applies(const struct target *target) {
    return target_is_native(target) && !target->all_processes && target_wants(target, CAPTURE_IO);
}

static void io_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "trace reads, writes and syncs", "<snapshot>/io.prof", "once it uses a disk");
}

static double count_of(struct bytes text, const char *name) {
    return fmax(0, procfs_number(procfs_line(text, name), 0));
}

static struct io_counters read_counters(struct io_profiler *io) {
    AUTO(arena) scratch = arena_new();
    struct io_counters sums = {.time = loop_now()};
    if (sums.time - io->listed_at >= SECOND) {
        io->processes.count = 0;
        target_processes_list(io->target, &io->processes);
        io->listed_at = sums.time;
    }
    vec_each(process, &io->processes) {
        struct bytes text = procfs_read(scratch, "/proc/%d/io", (int)process->id);
        sums.calls += count_of(text, "syscr") + count_of(text, "syscw");
        sums.read += count_of(text, "read_bytes");
        sums.written += count_of(text, "write_bytes");
    }
    /* A process's counters vanish when it exits, and the sums must not fall. */
    sums.read = fmax(sums.read, fmax(io->polled.read, io->at_start.read));
    sums.written = fmax(sums.written, fmax(io->polled.written, io->at_start.written));
    return sums;
}

static bool is_prime(uint64_t number) {
    for (uint64_t factor = 2; factor * factor <= number; factor++)
        if (number % factor == 0)
            return false;
    return true;
}

/* The sampling period is a prime, so that it does not pick the same call in each round of a short loop. */
static uint64_t next_prime(uint64_t min) {
    uint64_t number = MAX(min, 7);
    while (!is_prime(number))
        number++;
    return number;
}

static double rate(double before, double now, int64_t time) {
    return (now - before) / timestamp_seconds(MAX(1, time));
}

static void start_tracing(struct io_profiler *io, struct io_counters now) {
    double calls = rate(io->polled.calls, now.calls, now.time - io->polled.time);
    if (!io->reviewed.time)
        io->interval.start = now.time;
    /* After an overrun, `period` is still set, and it at least doubles. */
    if (!io->period && calls <= MAX_UNSAMPLED_CALL_RATE)
        io->period = 1;
    else
        io->period = next_prime(MAX((uint64_t)(fmax(0, calls) / TARGET_SAMPLE_RATE), 2 * io->period));
    AUTO(error) err = io_trace_open(&io->interval, io->period, &io->trace);
    io->refused = err != NULL;
    if (err) {
        target_absent(io->target, CAPTURE_IO, NULL, "%s", error_message(err));
        target_warn(io->target, "it uses a disk, and %s; its waits for the disk are recorded", error_message(err));
    } else if (io->period > 1 && !io->noted_period) {
        io->noted_period = true;
        target_note(io->target, CAPTURE_IO,
                    "it makes too many reads and writes to trace each; at first one in %llu is, and they are not timed",
                    (unsigned long long)io->period);
    }
}

static void start_review_period(struct io_profiler *io, struct io_counters now, struct tree_stats stats) {
    tree_stats_free(&io->stats);
    io->stats = stats;
    io->reviewed = now;
}

static void review(struct io_profiler *io, struct io_counters now) {
    int64_t time = now.time - io->reviewed.time;
    struct tree_stats stats = tree_stats_read(io->target, true);
    bool is_busy = rate(io->reviewed.calls, now.calls, time) >= BUSY_CALL_RATE ||
                   tree_stats_switch_rate(&io->stats, &stats) >= HIGH_SWITCH_RATE;
    bool is_heavy = rate(io->reviewed.read + io->reviewed.written, now.read + now.written, time) >= HEAVY_BYTE_RATE;
    start_review_period(io, now, stats);
    io->is_suspended = is_busy && !is_heavy;
    if (!is_busy || !io->trace)
        return;
    io_trace_free(TAKE(io->trace));
    io->period = 0;
    if (io->is_suspended) {
        target_note(
            io->target, CAPTURE_IO,
            "it is busy and makes little use of a disk, so its reads and writes are not traced while that lasts");
        return;
    }
    if (!io->paused_until)
        target_note(io->target, CAPTURE_IO,
                    "it is busy, so its reads and writes are traced a part of the time, and scaled up");
    io->paused_until = now.time + PAUSE_WHEN_BUSY;
}

static int64_t paused_since_last_poll(const struct io_profiler *io, int64_t now) {
    if (io->polled.time >= io->paused_until)
        return 0;
    return now - MAX(io->polled.time, io->interval.start);
}

static void poll_counters(struct io_profiler *io, bool overrun) {
    struct io_counters now = read_counters(io);
    io->paused += paused_since_last_poll(io, now.time);
    if (io->reviewed.time && now.time - io->reviewed.time >= REVIEW_PERIOD)
        review(io, now);
    if (overrun)
        io_trace_free(TAKE(io->trace));
    bool uses_disk = now.read > io->polled.read || now.written > io->polled.written;
    bool may_trace = !io->is_suspended && now.time >= io->paused_until;
    if (may_trace && !io->trace && (overrun || uses_disk))
        start_tracing(io, now);
    if (io->trace && !io->reviewed.time)
        start_review_period(io, now, tree_stats_read(io->target, true));
    io->polled = now;
}

static void on_timer(void *context) {
    struct io_profiler *io = context;
    bool overrun = false;
    if (io->trace)
        overrun = !io_trace_drain(io->trace);
    if (overrun || loop_now() - io->polled.time >= POLL_PERIOD)
        poll_counters(io, overrun);
    if (io->refused)
        return;
    int64_t period = io->trace ? DRAIN_PERIOD : POLL_PERIOD;
    loop_arm(io->target->context->loop, &io->timer, loop_now() + period);
}

static void *io_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct io_profiler *io = xmalloc(sizeof *io);
    *io = (struct io_profiler){.target = target,
                               .interval = interval_profile_start(target, CAPTURE_IO, PROFILE_IO, "io.prof"),
                               .timer = {.fire = on_timer, .context = io}};
    profile_add_type(io->interval.profile, "calls", "count");
    profile_add_type(io->interval.profile, "io_time", "nanoseconds");
    profile_add_type(io->interval.profile, "io_bytes", "bytes");
    io->polled = io->at_start = read_counters(io);
    loop_arm(target->context->loop, &io->timer, loop_now() + POLL_PERIOD);
    return io;
}

static bool has_operation(const struct profile *profile, size_t sample, const char *operation) {
    labels_id labels = profile->samples.items[sample].labels;
    return strcmp(pool_label_text(profile->pool, labels, IO_TRACE_OPERATION), operation) == 0;
}

/* The page cache serves many reads and absorbs many writes, and a call does not say which. So the calls' bytes are
 * scaled down to the total that the kernel counted for the disk. */
static void scale_to_disk_bytes(struct profile *profile, const char *operation, double disk_bytes) {
    double total = 0;
    for (size_t i = 0; i < profile->samples.count; i++)
        if (has_operation(profile, i, operation))
            total += (double)profile_values(profile, i)[IO_TRACE_BYTES];
    if (total <= disk_bytes)
        return;
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t *bytes = &profile_values(profile, i)[IO_TRACE_BYTES];
        if (has_operation(profile, i, operation))
            *bytes = (int64_t)((double)*bytes * disk_bytes / total);
    }
}

static void scale_up_for_pauses(struct io_profiler *io, int64_t now) {
    int64_t elapsed = now - io->interval.start;
    int64_t paused = io->paused + paused_since_last_poll(io, now);
    io->paused = 0;
    if (paused <= 0 || paused >= elapsed)
        return;
    struct profile *profile = io->interval.profile;
    double scale = (double)elapsed / (double)(elapsed - paused);
    for (size_t i = 0; i < profile->samples.count; i++)
        for (size_t type = 0; type < IO_TRACE_TYPES; type++)
            profile_values(profile, i)[type] = llround(scale * (double)profile_values(profile, i)[type]);
}

static void end_interval(struct io_profiler *io, size_t next_snapshot) {
    if (io->trace)
        io_trace_drain(io->trace);
    struct io_counters now = read_counters(io);
    scale_up_for_pauses(io, now.time);
    scale_to_disk_bytes(io->interval.profile, "read", now.read - io->at_start.read);
    scale_to_disk_bytes(io->interval.profile, "write", now.written - io->at_start.written);
    if (io->trace || io->interval.profile->samples.count)
        interval_profile_store(&io->interval, now.time, next_snapshot);
    io->interval.snapshot = next_snapshot;
    io->interval.start = now.time;
    io->at_start = now;
}

static void io_snapshot(void *state, size_t snapshot) {
    if (snapshot)
        end_interval(state, snapshot);
}

static void io_stop(void *state) {
    struct io_profiler *io = state;
    if (interval_profile_is_open(&io->interval))
        end_interval(io, io->interval.snapshot);
    if (!io->reviewed.time && !io->refused)
        target_absent(io->target, CAPTURE_IO, NULL, "it was not seen to use a disk");
    loop_disarm(io->target->context->loop, &io->timer);
    io_trace_free(TAKE(io->trace));
}

static void io_close(void *state) {
    struct io_profiler *io = state;
    loop_disarm(io->target->context->loop, &io->timer);
    io_trace_free(io->trace);
    interval_profile_free(&io->interval);
    vec_free(&io->processes);
    tree_stats_free(&io->stats);
    free(io);
}

const struct source native_io_source = {
    .describe = io_describe, .open = io_open, .snapshot = io_snapshot, .stop = io_stop, .close = io_close};
