/* The order in which a bundle's files can be spared. */
#pragma once

#include "base/vec.h"
#include "parse/json.h"

struct drop_candidate {
    const cJSON *entry; /* of the manifest's `files` */
    int rank;           /* the lowest goes first */
    size_t order;       /* within a rank, so that a series is thinned out evenly */
    uint64_t cost;      /* for the caller */
};
typedef VEC(struct drop_candidate) drop_candidates;

/* The files, least useful first. The caller frees the list. */
drop_candidates drop_priority_sort(const cJSON *manifest);
