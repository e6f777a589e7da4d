/* Finds local source files by the paths in a profile. Those paths are untrusted, so nothing is read outside the
 * folders that the user names. */
#pragma once

#include "base/arena.h"

struct source_file {
    const struct bytes *lines; /* lines[0] is line 1; tabs are expanded to spaces */
    size_t count;              /* 0 if the file was not found */
};

/* Tries each suffix of `path`, longest first, under each folder. So "/build/app/db/tx.go" may be found as "db/tx.go".
 * The result lives in `arena`. */
struct source_file source_file_find(struct arena *arena, const char *const *folders, size_t count, const char *path);
