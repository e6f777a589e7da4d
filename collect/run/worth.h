/* The order in which a bundle's files can be spared. */
#pragma once

#include "base/json.h"
#include "base/vec.h"

struct worth {
    const cJSON *entry; /* of the manifest's `files` */
    int rank;           /* the lowest goes first */
    size_t order;       /* within a rank, so that a series is thinned out evenly */
    uint64_t cost;      /* for the caller */
};
typedef VEC(struct worth) worth_list;

/* The files, least useful first. The caller frees the list. */
worth_list worth_rank(const cJSON *manifest);
