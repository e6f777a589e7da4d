#include "sources/native/offcpu/switch_trace.h"

#include <errno.h>

#include "sources/native/perf/recorder.h"

enum { STACK_BYTES = 8 << 10 };

struct thread_wait {
    struct sample sample;
    int64_t since; /* 0: the thread is not blocked */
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

static struct thread_wait *wait_of(struct switch_trace *switches, pid_t tid) {
    return vec_at(&switches->waits, interner_add(switches->tids, KEY_OF(tid)));
}

static void add_blocked_time(struct switch_trace *switches, struct thread_wait *wait, int64_t until) {
    int64_t since = MAX(wait->since, switches->interval->start);
    if (!wait->since || until <= since)
        return;
    interval_profile_add(switches->interval, wait->sample, (int64_t[]){until - since});
    wait->since = until;
}

static void record_stack(struct switch_trace *switches, const struct perf_record *record) {
    struct sample where = perf_tasks_sample(recorder_tasks(switches->recorder), record);
    struct stack stack = pool_stack(switches->interval->profile->pool, where.stack);
    where.stack = wait_marker_add(switches->interval->profile->pool, stack, wait_kind_of(switches->kinds, stack));
    *wait_of(switches, record->tid) = (struct thread_wait){.sample = where};
}

static void on_record(void *context, size_t event, const struct perf_record *record) {
    struct switch_trace *switches = context;
    if (switches->overrun_at)
        return;
    if (recorder_lost(switches->recorder) ||
        (record->type == PERF_RECORD_SAMPLE && interval_profile_count_event(switches->interval, record->time))) {
        switches->overrun_at = record->time;
        recorder_enable(switches->recorder, event, false);
    } else if (record->type == PERF_RECORD_SAMPLE) {
        record_stack(switches, record);
    } else if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_EXIT) {
        struct thread_wait *wait = wait_of(switches, record->tid);
        bool blocks = record->type == PERF_RECORD_SWITCH && record->misc & PERF_RECORD_MISC_SWITCH_OUT &&
                      !(record->misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
        add_blocked_time(switches, wait, record->time);
        wait->since = blocks && wait->sample.stack ? record->time : 0;
    }
}

int switch_trace_open(struct interval_profile *tally, struct switch_trace **opened) {
    struct arena *arena = arena_new();
    struct switch_trace *switches = arena_one(arena, struct switch_trace);
    *switches = (struct switch_trace){.arena = arena,
                                      .interval = tally,
                                      .recorder = recorder_new(tally->target, on_record, switches),
                                      .kinds = wait_kind_new(arena, tally->profile->pool),
                                      .tids = interner_new()};
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES, .sample_period = 1, .context_switch = 1};
    recorder_request_stacks(&event, STACK_BYTES);
    int failure = recorder_add(switches->recorder, event);
    failure = !failure && recorder_missed_threads(switches->recorder) ? EMFILE : failure;
    if (failure)
        switch_trace_free(switches);
    *opened = failure ? NULL : switches;
    return failure;
}

void switch_trace_free(struct switch_trace *switches) {
    if (!switches)
        return;
    recorder_free(switches->recorder);
    interner_free(switches->tids);
    vec_free(&switches->waits);
    arena_free(switches->arena);
}

void switch_trace_add_blocked(struct switch_trace *switches, pid_t tid, struct sample where, int64_t since) {
    struct thread_wait *wait = wait_of(switches, tid);
    if (!wait->sample.stack)
        *wait = (struct thread_wait){where, since};
}

void switch_trace_drain(struct switch_trace *switches) {
    recorder_drain(switches->recorder);
}

bool switch_trace_is_overrun(const struct switch_trace *switches) {
    return switches->overrun_at != 0;
}

int64_t switch_trace_flush(struct switch_trace *switches) {
    recorder_drain(switches->recorder);
    int64_t until = switches->overrun_at ? switches->overrun_at : loop_now();
    vec_each(wait, &switches->waits)
        add_blocked_time(switches, wait, until);
    return until;
}
