/* The collector's end of preload/channel.h. It creates the shared memory, unwinds the stacks that arrive, and
 * records allocations and frees in an alloc_table. */
#pragma once

#include "sources/native/heap/alloc_table.h"

struct shm_reader;

struct shm_reader_counts {
    uint64_t programs;    /* that loaded the sampler */
    uint64_t own_mallocs; /* those of them whose malloc it cannot interpose */
    uint64_t lost_samples, lost_releases;
};

/* `table` is borrowed. */
struct error *shm_reader_open(struct native *native, struct alloc_table *table, struct shm_reader **out) MUST_USE;

/* Samplers that are still running stop sampling. Accepts NULL. */
void shm_reader_close(struct shm_reader *reader);

/* The value for CHANNEL_VARIABLE. The caller frees it. */
char *shm_reader_address(const struct shm_reader *reader);

/* Whether the process runs a program in which the sampler has not started. False if that is unknown. */
bool shm_reader_is_unsampled(const struct shm_reader *reader, pid_t pid);

/* Processes the events that have arrived. */
void shm_reader_drain(struct shm_reader *reader);

struct shm_reader_counts shm_reader_counts(const struct shm_reader *reader);
