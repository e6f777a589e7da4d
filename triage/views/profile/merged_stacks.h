/* A profile's distinct stacks with one value each: what traces, folded stacks and flame graphs are made of. */
#pragma once

#include "model/profile.h"

struct merged_stack {
    struct stack stack; /* of the first sample that took it */
    labels_id labels;
    int64_t value; /* never 0 */
};

/* What keeps two samples apart, beside their functions. */
enum { MERGE_BY_LINE = 1, MERGE_BY_LABELS = 2 };

typedef VEC(struct merged_stack) merged_stacks;

/* In the order of the samples. The caller frees the list. */
merged_stacks merged_stacks_of(const struct profile *profile, size_t sample_type, unsigned apart);
