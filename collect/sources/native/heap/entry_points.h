/* Where a running process's code has a function of a given name, as a uprobe wants it: a file and an offset. */
#pragma once

#include <sys/types.h>

#include "base/arena.h"

struct entry_point {
    const char *path; /* through /proc, so it is right in a container and for a deleted file; NULL if not found */
    uint64_t offset;
};

/* Gives one for each name. The C library's comes last, since a program or library that has its own replaces it. */
struct entry_point *entry_points_find(struct arena *arena, pid_t pid, const char *const *names, size_t count);
