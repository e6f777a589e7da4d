/* Tells a thread that spins from one that works, with no symbols or knowledge of its instructions: sample after sample,
 * it is in the same few bytes of code, and no register has changed. */
#pragma once

#include "formats/perf/perf_record.h"
#include "model/pool.h"

enum { SPIN_DETECTOR_SLOTS = 256 };

/* Starts as zeros. Busy threads that share a place in it are taken to work. */
struct spin_detector {
    struct spin_thread {
        pid_t tid;
        unsigned repeats;
        uint64_t pc, registers[UNWIND_REGISTERS];
    } threads[SPIN_DETECTOR_SLOTS];
};

/* Takes each CPU sample in turn. Gives its stack, which for a spinning thread ends in the frame "[spin]". */
stack_id spin_detector_mark(struct spin_detector *spin, struct pool *pool, const struct perf_record *sample,
                            stack_id id);
