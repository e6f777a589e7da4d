/* Counts by key, where keys that differ in only one of their words can be joined afterwards. A log keeps its
 * templates in one fold and its requests in another. The result does not depend on the order of arrival. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "model/latency.h"

#define FOLD_ANY "<*>"

struct fold_count {
    uint64_t count;
    int64_t latency;                     /* summed */
    struct latency_histogram *latencies; /* NULL where none had one; owned by the fold */
    int64_t first, last;                 /* 0: unknown */
    const char *file;                    /* the example's; borrowed */
    char *example;                       /* the earliest; owned by the fold */
};

/* A zeroed fold is empty. */
struct fold {
    struct interner *keys;
    VEC(struct fold_count) counts; /* by the key's id */
};

bool fold_has(const struct fold *fold, struct bytes key);

/* Adds `count`, whose own `example` is not looked at. One with a latency and no `latencies` is a single line. */
void fold_add(struct fold *fold, struct bytes key, struct fold_count count, struct bytes example);

/* Moves all of `from` into `into`. */
void fold_absorb(struct fold *into, struct fold *from);

struct fold_likeness {
    char separator;
    size_t variants; /* how many keys must be alike but for one word, before that word becomes FOLD_ANY */
    bool (*may_vary)(struct bytes before, struct bytes word, struct bytes after);
};

void fold_cluster(struct fold *fold, const struct fold_likeness *likeness);

void fold_free(struct fold *fold);
