#include "sources/native/offcpu/switch_trace.h"

#include <errno.h>

#include "sources/native/perf/recorder.h"

enum { STACK_BYTES = 8 << 10 };

struct thread_wait {
    struct sample sample;
    int64_t since; /* 0 if the thread is not blocked */
};

struct switch_trace {
    struct arena *arena;
    struct interval_profile *interval;
    struct recorder *recorder;
    struct wait_kinds *kinds;
    struct interner *tids;
    VEC(struct thread_wait) waits;
    int64_t overrun_at; /* or 0 */
};

static struct thread_wait *wait_of(struct switch_trace *trace, pid_t tid) {
    return vec_at(&trace->waits, interner_add(trace->tids, KEY_OF(tid)));
}

static void add_blocked_time(struct switch_trace *trace, struct thread_wait *wait, int64_t until) {
    int64_t since = MAX(wait->since, trace->interval->start);
    if (!wait->since || until <= since)
        return;
    interval_profile_add(trace->interval, wait->sample, (int64_t[]){until - since});
    wait->since = until;
}

static void record_stack(struct switch_trace *trace, const struct perf_record *record) {
    struct sample sample = perf_tasks_sample(recorder_tasks(trace->recorder), record);
    struct stack stack = pool_stack(trace->interval->profile->pool, sample.stack);
    sample.stack = wait_marker_add(trace->interval->profile->pool, stack, wait_kind_of(trace->kinds, stack));
    *wait_of(trace, record->tid) = (struct thread_wait){.sample = sample};
}

static void on_record(void *context, size_t event, const struct perf_record *record) {
    struct switch_trace *trace = context;
    if (trace->overrun_at)
        return;
    bool is_overrun = recorder_lost(trace->recorder) > 0;
    if (!is_overrun && record->type == PERF_RECORD_SAMPLE)
        is_overrun = interval_profile_count_event(trace->interval, record->time);
    if (is_overrun) {
        trace->overrun_at = record->time;
        recorder_enable(trace->recorder, event, false);
    } else if (record->type == PERF_RECORD_SAMPLE) {
        record_stack(trace, record);
    } else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_EXIT) {
        struct thread_wait *wait = wait_of(trace, record->tid);
        bool blocks = record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT &&
                      !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
        add_blocked_time(trace, wait, record->time);
        wait->since = blocks && wait->sample.stack ? record->time : 0;
    }
}

int switch_trace_open(struct interval_profile *interval, struct switch_trace **out) {
    struct arena *arena = arena_new();
    struct switch_trace *trace = arena_one(arena, struct switch_trace);
    *trace = (struct switch_trace){.arena = arena,
                                   .interval = interval,
                                   .recorder = recorder_new(interval->target, on_record, trace),
                                   .kinds = wait_kind_new(arena, interval->profile->pool),
                                   .tids = interner_new()};
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1, .context_switch = 1};
    recorder_request_stacks(&event, STACK_BYTES);
    int errnum = recorder_add(trace->recorder, event);
    if (!errnum && recorder_missed_threads(trace->recorder))
        errnum = EMFILE;
    if (errnum)
        switch_trace_free(TAKE(trace));
    *out = trace;
    return errnum;
}

void switch_trace_free(struct switch_trace *trace) {
    if (!trace)
        return;
    recorder_free(trace->recorder);
    interner_free(trace->tids);
    vec_free(&trace->waits);
    arena_free(trace->arena);
}

void switch_trace_add_blocked(struct switch_trace *trace, pid_t tid, struct sample sample, int64_t since) {
    struct thread_wait *wait = wait_of(trace, tid);
    if (!wait->sample.stack)
        *wait = (struct thread_wait){sample, since};
}

void switch_trace_drain(struct switch_trace *trace) {
    recorder_drain(trace->recorder);
}

bool switch_trace_is_overrun(const struct switch_trace *trace) {
    return trace->overrun_at != 0;
}

int64_t switch_trace_flush(struct switch_trace *trace) {
    recorder_drain(trace->recorder);
    int64_t until = trace->overrun_at ? trace->overrun_at : loop_now();
    vec_each(wait, &trace->waits)
        add_blocked_time(trace, wait, until);
    return until;
}
