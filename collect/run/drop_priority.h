/* The order in which --max-size drops a bundle's files.
 *
 * The files with the same name in a target's snapshots form a series. Its first, middle and last files show the trend,
 * and are its key files; in a watch, the first file after the trigger takes the place of the middle one. Files are
 * sorted by a rank, which depends on their kind and on whether they are key files. Within a rank, every second file of
 * a series goes first, then every second of the rest, so that the series is thinned out evenly. */
#pragma once

#include "store/manifest.h"

struct drop_candidate {
    const struct manifest_file *file;
    int rank;             /* the lowest is dropped first */
    size_t order;         /* within a rank */
    uint64_t packed_size; /* for the caller to fill in */
};
typedef VEC(struct drop_candidate) drop_candidates;

/* Returns all of the manifest's files, the least useful first. The caller frees the list. */
drop_candidates drop_priority_sort(const struct manifest *manifest);
