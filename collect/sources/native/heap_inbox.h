/* The collector's end of the preloaded sampler's channel: it unwinds what arrives, and enters it in a ledger. */
#pragma once

#include "sources/native/ledger.h"

struct heap_inbox;

struct heap_inbox_counts {
    uint64_t programs, own_mallocs; /* those that loaded the sampler; of those, the ones whose malloc it can't see */
    uint64_t lost_samples, lost_releases;
};

/* `ledger` is borrowed. */
struct error *heap_inbox_open(struct native *native, struct ledger *ledger, struct heap_inbox **made) MUST_USE;

/* Samplers that are still running fall idle. */
void heap_inbox_close(struct heap_inbox *inbox);

/* The value for CHANNEL_VARIABLE. The caller frees it. */
char *heap_inbox_address(const struct heap_inbox *inbox);

/* Whether the process runs a program in which the sampler has not started. False if that can't be told. */
bool heap_inbox_is_unsampled(const struct heap_inbox *inbox, pid_t pid);

/* Takes in what has arrived. */
void heap_inbox_drain(struct heap_inbox *inbox);

struct heap_inbox_counts heap_inbox_counts(const struct heap_inbox *inbox);
