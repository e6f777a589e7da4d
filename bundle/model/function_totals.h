/* Fills a profile with no more than a table of functions needs: each sample's leaf, and `cumulative` in place of the
 * rest of its stack. That takes memory for each function, where stacks take some for each frame of each sample. */
#pragma once

#include "model/profile.h"

struct function_totals;

/* `profile` is borrowed, and has its sample types. Its pool already holds every function that will be added. */
struct function_totals *function_totals_new(struct profile *profile);
void function_totals_free(struct function_totals *totals);
DEFINE_AUTO(function_totals, function_totals_free)

/* In place of profile_add_sample. The leaf comes first. */
void function_totals_add(struct function_totals *totals, const function_id *functions, size_t depth, labels_id labels,
                         const int64_t *values);
