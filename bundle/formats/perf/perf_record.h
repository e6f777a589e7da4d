/* The records of perf_event_open(2), as a ring or a perf.data file holds them. */
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "base/bytes.h"
#include "symbols/unwind.h"

/* What the record's type and its event don't give is zero. Its bytes are borrowed. */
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

/* `whole` starts with the record's header. False if it is shorter than its event says. */
bool perf_record_parse(struct bytes whole, const struct perf_event_attr *event, struct perf_record *record);

/* The id of the event that wrote it, or 0. `any` is any of the events, which all have their id in the same place. */
uint64_t perf_record_event_id(struct bytes whole, const struct perf_event_attr *any);

/* The registers that unwinding needs on this machine, for `sample_regs_user`; 0 where it can't unwind. */
uint64_t perf_record_register_mask(void);

/* A sample's thread as it left user space. False without the registers of a known 64-bit machine. */
bool perf_record_thread(const struct perf_record *record, struct unwind_state *state);
