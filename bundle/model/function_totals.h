/* Builds a profile with only what `top` needs: each sample's leaf function, and each function's cumulative value in
 * `profile->cumulative`. That takes memory per function, where stacks take memory per frame of every sample. */
#pragma once

#include "model/profile.h"

struct function_totals;

/* `profile` is borrowed, and must have its sample types. Its pool must already hold every function that will occur. */
struct function_totals *function_totals_new(struct profile *profile);
void function_totals_free(struct function_totals *totals);
DEFINE_AUTO(function_totals, function_totals_free)

/* Use this instead of profile_add_sample. `functions` is the stack, leaf first. */
void function_totals_add(struct function_totals *totals, const function_id *functions, size_t depth, labels_id labels,
                         const int64_t *values);
