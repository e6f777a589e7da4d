/* The programs in a capture of several processes, by the labels "process" and "pid" on its samples. */
#pragma once

#include "facts/facts.h"

struct program_share {
    const char *name;
    int64_t pid; /* of its process with the largest share; 0: unknown */
    size_t process_count;
    double share; /* of the samples that count */
};

typedef VEC(struct program_share) program_shares;

/* The programs in the target's profiles of `kind`, largest first. With a `function`, only the samples under it count.
 * It is empty unless those profiles are of more than one process. The caller frees the list. */
program_shares program_shares_find(const struct facts *facts, enum profile_kind kind, const char *function);
