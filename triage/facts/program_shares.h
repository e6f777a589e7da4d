/* Divides a capture of several processes among their programs, by the sample labels "process" and "pid". */
#pragma once

#include "facts/facts.h"

struct program_share {
    const char *name;
    int64_t pid; /* of its process with the largest share; 0: unknown */
    size_t process_count;
    double share; /* of the samples that count */
};

typedef VEC(struct program_share) program_shares;

/* The programs in the target's profiles of `kind`, largest share first. If `function` is not NULL, only the samples
 * under it count. The list is empty unless the profiles cover several processes. The caller frees it. */
program_shares program_shares_find(const struct facts *facts, enum profile_kind kind, const char *function);
