/* Counts by key, where keys that differ in only one of their words can be joined afterwards. A log keeps its
 * templates in one fold and its requests in another. The result does not depend on the order of arrival. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "model/latency_histogram.h"

#define PATTERN_WILDCARD "<*>"

struct pattern_count {
    uint64_t count;
    int64_t latency;                     /* summed */
    struct latency_histogram *latencies; /* NULL where none had one; owned by the fold */
    int64_t first, last;                 /* 0: unknown */
    const char *file;                    /* the example's; borrowed */
    char *example;                       /* the earliest; owned by the fold */
};

/* A zeroed fold is empty. */
struct pattern_counts {
    struct interner *keys;
    VEC(struct pattern_count) counts; /* by the key's id */
};

bool pattern_counts_has(const struct pattern_counts *fold, struct bytes key);

/* Adds `count`, whose own `example` is not looked at. One with a latency and no `latencies` is a single line. */
void pattern_counts_add(struct pattern_counts *fold, struct bytes key, struct pattern_count count,
                        struct bytes example);

/* Moves all of `from` into `into`. */
void pattern_counts_merge(struct pattern_counts *into, struct pattern_counts *from);

struct cluster_options {
    char separator;
    size_t min_variants; /* how many keys must be alike but for one word, before that word becomes PATTERN_WILDCARD */
    bool (*may_vary)(struct bytes before, struct bytes word, struct bytes after);
};

void pattern_counts_cluster(struct pattern_counts *fold, const struct cluster_options *likeness);

void pattern_counts_free(struct pattern_counts *fold);
