/* Parses the records of perf_event_open(2), from a ring buffer or a perf.data file. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/bytes.h"
#include "symbols/unwind.h"

/* Fields that the record's type and event do not provide are zero. Byte ranges point into the record. */
struct perf_record {
    uint32_t type; /* PERF_RECORD_… */
    uint16_t misc;
    pid_t pid, tid;
    int64_t time;

    /* SAMPLE */
    uint64_t ip, period;
    struct bytes chain, raw, stack;
    uint64_t register_abi, register_mask;
    struct bytes registers;

    /* MMAP and MMAP2; `name` is also COMM's */
    uint64_t start, length, offset, inode;
    bool executable;
    struct bytes name, build_id;

    pid_t parent_pid, parent_tid; /* FORK and EXIT */
    uint64_t lost;                /* LOST and LOST_SAMPLES */
};

/* `data` starts with the record's header. Returns false if it is shorter than `event` requires. */
bool perf_record_parse(struct bytes data, const struct perf_event_attr *event, struct perf_record *record);

/* Returns the id of the event that wrote the record, or 0. Any event of the file will do for `any_event`, because all
 * have their id in the same place. */
uint64_t perf_record_event_id(struct bytes data, const struct perf_event_attr *any_event);

/* The registers that unwinding needs on this machine, for `sample_regs_user`; 0 where it can't unwind. */
uint64_t perf_record_register_mask(void);

/* Gets the user-space registers and stack of a sample. Returns false unless it has those of a known 64-bit machine. */
bool perf_record_thread(const struct perf_record *record, struct unwind_state *state);
