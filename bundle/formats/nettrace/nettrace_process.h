/* What is kept of one process's traces. Events are summed by the second as they pass. Their stacks stay addresses until
 * the end, because that is where a trace names its methods. */
#pragma once

#include "base/address_ranges.h"
#include "base/timestamp.h"
#include "formats/nettrace/nettrace.h"
#include "formats/nettrace/nettrace_file.h"

/* A thread that stands this long at one address outside managed code is more likely to wait than to work. */
#define NETTRACE_LONG_NATIVE_TIME (20 * MILLISECOND)
#define NETTRACE_PARKED_TIME SECOND

enum nettrace_sum_kind { SUM_SAMPLES, SUM_CONTENTION, SUM_ALLOCATIONS, SUM_EXCEPTIONS, SUM_COUNT };

/* What a sample says of its thread. Some runtimes flag no sample as managed. */
enum nettrace_run_class { RUN_MANAGED, RUN_NATIVE_BRIEF, RUN_NATIVE_LONG, RUN_PARKED, RUN_CLASS_COUNT };

struct nettrace_key {
    uint32_t kind, second, stack;
    uint32_t detail; /* a sample's stay, or a type's name in `texts` */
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

/* A thread as one round of samples saw it. */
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
    int64_t start, end; /* INT64_MAX: it never ended */
};

struct nettrace_thread {
    struct nettrace_position position;
    uint64_t round;              /* the last that it was in, from 1 */
    struct nettrace_sum pending; /* samples at `position` that are not in the sums yet */
    struct nettrace_wait wait;   /* for a lock, if `start` is set */
    int64_t last_lock;           /* when it last got one that it had waited for */
    int64_t suspend_start;       /* since when it has been stopping the others for a collection, or 0 */
};

struct nettrace_series {
    uint32_t name, provider; /* in `texts` */
    bool is_counter;
    VEC(struct point) points;
};

struct nettrace {
    size_t memory_used; /* about how many bytes */
    uint32_t processors, max_processors, pointer_size;
    bool has_rundown;
    struct interner *stacks, *texts, *thread_ids, *series_keys;
    address_range_list methods; /* the value is the name in `texts`, times two, plus one for a state machine */
    VEC(struct nettrace_trace) traces;
    VEC(struct nettrace_thread) threads;
    VEC(struct nettrace_wait) waits; /* those that were long */
    VEC(struct nettrace_series) series;
    VEC(struct nettrace_round) rounds; /* about one a second */

    /* Of the trace that is being read. */
    struct nettrace_round round;
    uint64_t round_number;
    int64_t round_weight;
    struct buffer scratch[3];
};

/* nettrace_process.c */
uint32_t nettrace_process_intern(struct nettrace *process, struct bytes text);
struct nettrace_thread *nettrace_process_thread(struct nettrace *process, uint64_t id);
uint32_t nettrace_process_second(const struct nettrace *process, int64_t time);
void nettrace_process_add_sum(struct nettrace *process, struct nettrace_sum sum);

/* nettrace_samples.c */
void nettrace_samples_handle(struct nettrace *process, struct nettrace_event *event);
void nettrace_samples_finish(struct nettrace *process);

/* nettrace_events.c: the runtime's own. */
void nettrace_events_handle(struct nettrace *process, struct nettrace_event *event);
void nettrace_events_finish(struct nettrace *process);

/* nettrace_counters.c */
void nettrace_counters_handle(struct nettrace *process, struct nettrace_event *event);
void nettrace_counters_add(struct nettrace *process, const char *name, bool increments, struct point point);
void nettrace_counters_publish(struct nettrace *process, struct sink *sink);

/* After nettrace_counters_publish: the mean of a gauge, or the rise of a total each second, in that time. NAN: unknown.
 */
double nettrace_counters_mean(const struct nettrace *process, const char *name, int64_t start, int64_t end);

static inline uint32_t nettrace_process_processors(const struct nettrace *process) {
    uint32_t most = process->max_processors;
    return most && (!process->processors || most < process->processors) ? most : process->processors;
}
