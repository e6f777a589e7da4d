#include "sources/native/cpu/spin_detector.h"

#include "model/stack_rewrite.h"

enum { MAX_LOOP_BYTES = 64, MIN_REPEATS = 2 };

static bool is_spinning(struct spin_detector *spin, const struct perf_record *sample) {
    struct unwind_state state;
    if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER || !perf_record_thread(sample, &state))
        return false;
    struct spin_thread now = {.tid = sample->tid, .pc = state.pc};
    for (unsigned i = 0; i < UNWIND_REGISTERS; i++)
        if (i != state.arch->return_address || !state.arch->call_pushes)
            unwind_get(&state, i, &now.registers[i]);
    struct spin_thread *last = &spin->threads[(unsigned)sample->tid % SPIN_DETECTOR_SLOTS];
    if (last->tid == now.tid && MAX(last->pc, now.pc) - MIN(last->pc, now.pc) < MAX_LOOP_BYTES &&
        memcmp(last->registers, now.registers, sizeof now.registers) == 0)
        now.repeats = MIN(last->repeats + 1, MIN_REPEATS);
    *last = now;
    return now.repeats == MIN_REPEATS;
}

/* An unsymbolized frame stays the leaf, so that triage asks for its symbols. */
stack_id spin_detector_mark(struct spin_detector *spin, struct pool *pool, const struct perf_record *sample,
                            stack_id id) {
    if (!is_spinning(spin, sample))
        return id;
    if (pool_frame(pool, pool_stack(pool, id).frames[0])->flags & FRAME_UNNAMED)
        return id;
    AUTO_FREE frame_list frames = {0};
    vec_push(&frames, pool_add_frame(pool, (struct frame){.function = pool_add_function(pool, bytes_of("[spin]"))}));
    struct stack stack = pool_stack(pool, id);
    for (size_t i = 0; i < stack.depth; i++)
        vec_push(&frames, stack.frames[i]);
    return pool_add_stack(pool, frames.items, frames.count);
}
