/* Counts log lines by a pattern, and clusters similar patterns afterwards. A log has one table for its templates and
 * another for its requests. The result does not depend on the order of the lines.
 *
 * Clustering finds the variable words that model/log_pattern.h cannot recognise in a single line. For each word
 * position, from the last to the first, it groups the keys that are identical except at that position. A group with
 * enough keys is replaced by one key with a wildcard there:
 *
 *     "user alice logged in", "user bob logged in", ...  ->  "user <*> logged in"
 */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "model/latency_histogram.h"

#define PATTERN_WILDCARD "<*>"

struct pattern_count {
    uint64_t count;
    int64_t latency;                     /* the sum */
    struct latency_histogram *latencies; /* NULL if no line had a latency; owned by the table */
    int64_t first, last;                 /* times; 0 if unknown */
    const char *file;                    /* where the example is from; borrowed */
    char *example;                       /* the earliest line; owned by the table */
};

/* A zeroed table is empty. */
struct pattern_counts {
    struct interner *keys;
    VEC(struct pattern_count) counts; /* by the key's id */
};

bool pattern_counts_has(const struct pattern_counts *table, struct bytes key);

/* Adds `count` to the key's entry. `count.example` is ignored in favour of `example`. If `count` has a latency and no
 * histogram, it is taken as a single line. */
void pattern_counts_add(struct pattern_counts *table, struct bytes key, struct pattern_count count,
                        struct bytes example);

/* Moves everything from `from` into `into`. */
void pattern_counts_merge(struct pattern_counts *into, struct pattern_counts *from);

struct cluster_options {
    char separator;      /* between words */
    size_t min_variants; /* the number of keys that a group needs */
    /* Whether `word` may become a wildcard. If this is NULL, any word may. */
    bool (*may_vary)(struct bytes before, struct bytes word, struct bytes after);
};

void pattern_counts_cluster(struct pattern_counts *table, const struct cluster_options *options);

void pattern_counts_free(struct pattern_counts *table);
