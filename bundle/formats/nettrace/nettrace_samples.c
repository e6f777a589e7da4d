/* The sample profiler stops all managed threads, and writes a sample for each: a round. Rounds come less often than the
 * header says, and less often still under load, so each stands for the time since the one before. */
#include "formats/nettrace/nettrace_process.h"

/* A longer gap is lost events, or a process that was stopped. */
#define MAX_ROUND_WEIGHT (250 * MILLISECOND)

enum { SAMPLE_MANAGED = 2 };

static void flush_pending(struct nettrace *process, struct nettrace_thread *thread, int64_t now) {
    if (thread->pending.count == 0)
        return;
    int64_t stayed = now - thread->position.since;
    enum nettrace_run_class stay = stayed >= NETTRACE_PARKED_TIME        ? RUN_PARKED
                                   : stayed >= NETTRACE_LONG_NATIVE_TIME ? RUN_NATIVE_LONG
                                                                         : RUN_NATIVE_BRIEF;
    thread->pending.key.detail = thread->position.managed ? RUN_MANAGED : stay;
    nettrace_process_add_sum(process, thread->pending);
    thread->pending.count = thread->pending.amount = 0;
}

static void keep_round(struct nettrace *process) {
    process->memory_used += process->round.positions.capacity * sizeof(struct nettrace_position);
    vec_push(&process->rounds, process->round);
    process->round.positions = (nettrace_positions){0};
}

/* The first whole round of a trace is kept, and then the last of each second. The very last may be cut short. */
static void start_round(struct nettrace *process, int64_t time) {
    struct nettrace_trace *trace = vec_last(&process->traces);
    int64_t before = process->round.time;
    if (before && (before == trace->first_sample ||
                   nettrace_process_second(process, time) > nettrace_process_second(process, before)))
        keep_round(process);
    process->round.positions.count = 0;
    process->round.time = MAX(time, before);
    process->round_weight = before ? MIN(process->round.time - before, MAX_ROUND_WEIGHT) : 0;
    process->round_number++;
    trace->first_sample = before ? trace->first_sample : time;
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
