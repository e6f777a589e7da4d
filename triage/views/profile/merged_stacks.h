/* A profile's distinct stacks, each with the sum of its samples. */
#pragma once

#include "model/profile.h"

struct merged_stack {
    struct stack stack; /* of the first of its samples */
    labels_id labels;
    int64_t value; /* never 0 */
};

typedef VEC(struct merged_stack) merged_stacks;

/* Samples are merged if they have the same functions. These flags also require the same lines, or the same labels. */
enum { MERGE_BY_LINE = 1, MERGE_BY_LABELS = 2 };

/* The stacks are in the order of their first samples. The caller frees the list. */
merged_stacks merged_stacks_of(const struct profile *profile, size_t sample_type, unsigned flags);

/* For a caller that only sums absolute values, and so doesn't mind repeated stacks. It merges samples only if some are
 * negative and could cancel others. */
merged_stacks merged_stacks_for_sums(const struct profile *profile, size_t sample_type);
