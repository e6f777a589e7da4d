/* Finds functions by name in a running process's code, as the file and offset that a uprobe needs. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

struct entry_point {
    const char *path; /* under /proc, so it works in a container and for a deleted file; NULL if not found */
    uint64_t offset;
};

/* Returns an array with one entry for each name. The C library is searched last, because a definition in the program
 * or in another library overrides it. */
struct entry_point *entry_points_find(struct arena *arena, pid_t pid, const char *const *names, size_t count);
