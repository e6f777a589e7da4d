/* What is kept from the traces of one process. Events are summed by second as they are read. Their stacks stay as
 * addresses until the end, because a trace names its methods only there. */
#pragma once

#include "base/address_ranges.h"
#include "base/timestamp.h"
#include "formats/common/sink.h"
#include "formats/nettrace/nettrace_file.h"

/* A thread that stays this long at one address outside managed code is more likely waiting than working. */
#define NETTRACE_LONG_NATIVE_TIME (20 * MILLISECOND)
#define NETTRACE_PARKED_TIME SECOND

enum nettrace_sum_kind { SUM_SAMPLES, SUM_CONTENTION, SUM_ALLOCATIONS, SUM_EXCEPTIONS, SUM_COUNT };

/* How likely it is that a sampled thread was running, most likely first. The native classes go by how long the thread
 * stayed at one address. Some runtimes flag no sample as managed. */
enum nettrace_run_class { RUN_MANAGED, RUN_NATIVE_BRIEF, RUN_NATIVE_LONG, RUN_PARKED, RUN_CLASS_COUNT };

struct nettrace_key {
    uint32_t kind, second, stack;
    uint32_t detail; /* a sample's run class, or the name of a type in `texts` */
};

struct nettrace_sum {
    struct nettrace_key key;
    int64_t count, amount;
};

struct nettrace_trace {
    int64_t start, end; /* without the rundown */
    int64_t first_sample, last_sample;
    bool has[SUM_COUNT];
    bool has_runtime_events, has_counters, has_collections, has_rundown;
    struct interner *keys;
    VEC(struct nettrace_sum) sums;
};

/* Where a thread was in one round of samples. */
struct nettrace_position {
    uint64_t thread;
    uint32_t stack;
    bool managed;
    int64_t since;
};

typedef VEC(struct nettrace_position) nettrace_positions;

struct nettrace_round {
    int64_t time;
    nettrace_positions positions;
};

struct nettrace_wait {
    uint64_t thread, lock, owner;
    uint32_t stack;
    int64_t start, end; /* `end` is INT64_MAX if it never ended */
};

struct nettrace_thread {
    struct nettrace_position position;
    uint64_t round;              /* the last round that it was in, counted from 1 */
    struct nettrace_sum pending; /* samples at `position` that are not in the sums yet */
    struct nettrace_wait wait;   /* for a lock, if `start` is set */
    int64_t last_lock;           /* when it last acquired a lock after waiting */
    int64_t suspend_start;       /* when it began to suspend the other threads for a collection, or 0 */
};

struct nettrace_series {
    uint32_t name, provider; /* in `texts` */
    bool is_counter;
    VEC(struct point) points;
};

struct nettrace {
    size_t memory_used; /* an estimate, in bytes */
    uint32_t processors, max_processors, pointer_size;
    bool has_rundown;
    struct interner *stacks, *texts, *thread_ids, *series_keys;
    address_range_list methods; /* the value is twice the name's id in `texts`, plus one for a state machine */
    VEC(struct nettrace_trace) traces;
    VEC(struct nettrace_thread) threads;
    VEC(struct nettrace_wait) waits; /* only the long ones */
    VEC(struct nettrace_series) series;
    VEC(struct nettrace_round) rounds; /* about one a second */

    /* Of the trace that is being read. */
    struct nettrace_round round;
    uint64_t round_number;
    int64_t round_weight;
    struct buffer scratch[3];
};

/* Returns the text's id in `texts`. A long text is truncated. */
uint32_t nettrace_process_intern(struct nettrace *process, struct bytes text);
/* Finds or adds a thread. The result is valid until the next call. */
struct nettrace_thread *nettrace_process_thread(struct nettrace *process, uint64_t id);
/* Returns the whole seconds from the start of the current trace to `time`. */
uint32_t nettrace_process_second(const struct nettrace *process, int64_t time);
void nettrace_process_add_sum(struct nettrace *process, struct nettrace_sum sum);

/* The processors that the runtime may use; 0 if unknown. */
static inline uint32_t nettrace_process_processors(const struct nettrace *process) {
    if (!process->max_processors)
        return process->processors;
    if (!process->processors)
        return process->max_processors;
    return MIN(process->processors, process->max_processors);
}
