/* Indexes of a snapshot's threads, so that the search for a holder looks only at those that could be it. */
#pragma once

#include "facts/waits/snapshot.h"

enum index_kind {
    INDEX_PACKAGE,  /* for each distinct stack, its longest waiter, under each package on it */
    INDEX_RECEIVER, /* each thread, under the first argument of each of its frames */
    INDEX_HELD,     /* each thread, under each lock that the dump says it holds */
    INDEX_PARENT,   /* each thread, under its parent's id */
    INDEX_COUNT
};

struct index_entry {
    uint64_t key;
    const struct thread *thread;
    uint32_t depth; /* of the frame that the key comes from */
};

struct index_range {
    const struct index_entry *first, *end;
};

struct candidates;

struct candidates *candidates_new(struct frames *frames, const struct snapshot *snapshot);
void candidates_free(struct candidates *candidates);
DEFINE_AUTO(candidates, candidates_free)

/* The entries with a key from `low` to `high`, inclusive. Each index is built on its first use. */
struct index_range candidates_find(struct candidates *candidates, enum index_kind kind, uint64_t low, uint64_t high);

/* How many threads have that stack. */
double candidates_stack_count(const struct candidates *candidates, stack_id stack);
