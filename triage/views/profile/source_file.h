/* Source files on this machine, found by the paths in a profile. Those are untrusted, so nothing is read outside
 * the folders that the user names. */
#pragma once

#include "base/arena.h"

struct source_file {
    const struct bytes *lines; /* line 1 first; with tabs as spaces */
    size_t count;              /* 0: it was not found */
};

/* Tries ever shorter ends of `path` under each folder: "/build/app/db/tx.go" is found as "db/tx.go".
 * The result lives in `arena`. */
struct source_file source_file_find(struct arena *arena, const char *const *folders, size_t count, const char *path);
