/* Sorted indexes of a snapshot's threads, so that the search for a holder visits only plausible candidates. */
#pragma once

#include "facts/waits/thread_snapshot.h"

enum thread_index_kind {
    INDEX_PACKAGE,  /* for each distinct stack, its longest waiter, under each package on it */
    INDEX_RECEIVER, /* each thread, under the first argument of each of its frames */
    INDEX_HELD,     /* each thread, under each lock that the dump says it holds */
    INDEX_PARENT,   /* each thread, under its parent's id */
    INDEX_COUNT
};

struct thread_index_entry {
    uint64_t key;
    const struct snapshot_thread *thread;
    uint32_t depth; /* of the frame that the key comes from */
};

struct thread_index_range {
    const struct thread_index_entry *first, *end;
};

struct thread_index;

struct thread_index *thread_index_new(struct frames *frames, const struct thread_snapshot *snapshot);
void thread_index_free(struct thread_index *index);
DEFINE_AUTO(thread_index, thread_index_free)

/* The entries with a key from `low` to `high`, inclusive. For INDEX_PACKAGE the two must be equal. Each index is built
 * on its first use. */
struct thread_index_range thread_index_find(struct thread_index *index, enum thread_index_kind kind, uint64_t low,
                                            uint64_t high);

/* How many threads have the same stack as this one. */
double thread_index_same_stack_count(const struct thread_index *index, const struct snapshot_thread *thread);
