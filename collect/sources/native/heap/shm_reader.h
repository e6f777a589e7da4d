/* The collector's end of the preloaded sampler's channel: it unwinds what arrives, and enters it in a ledger. */
#pragma once

#include "sources/native/heap/alloc_table.h"

struct shm_reader;

struct shm_reader_counts {
    uint64_t programs, own_mallocs; /* those that loaded the sampler; of those, the ones whose malloc it can't see */
    uint64_t lost_samples, lost_releases;
};

/* `ledger` is borrowed. */
struct error *shm_reader_open(struct native *native, struct alloc_table *ledger, struct shm_reader **made) MUST_USE;

/* Samplers that are still running fall idle. */
void shm_reader_close(struct shm_reader *inbox);

/* The value for CHANNEL_VARIABLE. The caller frees it. */
char *shm_reader_address(const struct shm_reader *inbox);

/* Whether the process runs a program in which the sampler has not started. False if that can't be told. */
bool shm_reader_is_unsampled(const struct shm_reader *inbox, pid_t pid);

/* Takes in what has arrived. */
void shm_reader_drain(struct shm_reader *inbox);

struct shm_reader_counts shm_reader_counts(const struct shm_reader *inbox);
