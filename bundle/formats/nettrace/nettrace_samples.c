#include "formats/nettrace/nettrace_samples.h"

/* A longer gap means that events were lost, or that the process was stopped. */
#define MAX_ROUND_WEIGHT (250 * MILLISECOND)

enum { SAMPLE_MANAGED = 2 };

static enum nettrace_run_class classify_position(const struct nettrace_position *position, int64_t now) {
    if (position->managed)
        return RUN_MANAGED;
    if (now - position->since >= NETTRACE_PARKED_TIME)
        return RUN_PARKED;
    if (now - position->since >= NETTRACE_LONG_NATIVE_TIME)
        return RUN_NATIVE_LONG;
    return RUN_NATIVE_BRIEF;
}

static void flush_pending(struct nettrace *process, struct nettrace_thread *thread, int64_t now) {
    if (thread->pending.count == 0)
        return;
    thread->pending.key.detail = classify_position(&thread->position, now);
    nettrace_process_add_sum(process, thread->pending);
    thread->pending.count = 0;
    thread->pending.amount = 0;
}

static void keep_round(struct nettrace *process) {
    process->memory_used += process->round.positions.capacity * sizeof(struct nettrace_position);
    vec_push(&process->rounds, process->round);
    process->round.positions = (nettrace_positions){0};
}

/* Keeps the first complete round of a trace, and then the last round of each second. The very last round is not kept,
 * because it may be incomplete. */
static void start_round(struct nettrace *process, int64_t time) {
    struct nettrace_trace *trace = vec_last(&process->traces);
    int64_t previous = process->round.time;
    if (previous && (previous == trace->first_sample ||
                     nettrace_process_second(process, time) > nettrace_process_second(process, previous)))
        keep_round(process);
    process->round.positions.count = 0;
    process->round.time = MAX(time, previous);
    process->round_weight = previous ? MIN(process->round.time - previous, MAX_ROUND_WEIGHT) : 0;
    process->round_number++;
    if (!previous)
        trace->first_sample = time;
    trace->last_sample = process->round.time;
}

void nettrace_samples_handle(struct nettrace *process, struct nettrace_event *event) {
    struct nettrace_thread *thread = nettrace_process_thread(process, event->thread);
    if (!process->round.time || thread->round == process->round_number)
        start_round(process, event->time);
    int64_t now = process->round.time;
    uint32_t second = nettrace_process_second(process, now);
    bool managed = cursor_little_endian(&event->payload, 4) == SAMPLE_MANAGED;
    bool moved = !thread->round || thread->round + 1 != process->round_number ||
                 thread->position.stack != event->stack || thread->position.managed != managed;
    if (moved || thread->pending.key.second != second)
        flush_pending(process, thread, now);
    if (moved)
        thread->position = (struct nettrace_position){event->thread, event->stack, managed, now};
    thread->round = process->round_number;
    thread->pending.key = (struct nettrace_key){.kind = SUM_SAMPLES, .second = second, .stack = event->stack};
    thread->pending.count++;
    thread->pending.amount = wrapping_add(thread->pending.amount, process->round_weight);
    vec_push(&process->round.positions, thread->position);
}

void nettrace_samples_finish(struct nettrace *process) {
    vec_each(thread, &process->threads)
        flush_pending(process, thread, process->round.time);
    vec_free(&process->round.positions);
    process->round.time = 0;
}
