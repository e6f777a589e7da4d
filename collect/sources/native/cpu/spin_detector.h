/* Tells a spinning thread from a working one, without symbols or disassembly. A thread spins if consecutive samples
 * are within the same few bytes of code and have identical registers. */
#pragma once

#include "formats/perf/perf_record.h"
#include "model/pool.h"

enum { SPIN_DETECTOR_SLOTS = 256 };

/* Zero it to start. The slots are direct-mapped by tid, so two busy threads that share a slot are never reported. */
struct spin_detector {
    struct spin_thread {
        pid_t tid;
        unsigned repeats;
        uint64_t pc, registers[UNWIND_REGISTERS];
    } threads[SPIN_DETECTOR_SLOTS];
};

/* Call it with each CPU sample in order. Returns the sample's stack, with the leaf "[spin]" added if the thread
 * spins. */
stack_id spin_detector_mark(struct spin_detector *spin, struct pool *pool, const struct perf_record *sample,
                            stack_id id);
