/* The file /tmp/perf-PID.map that we are about to have a runtime write. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Zero it to start. */
struct perf_map_file {
    char *name; /* if the file is ours to remove; else NULL */
    int tmp_fd; /* with `name`: the process's /tmp, which outlives the process */
};

/* False if the process keeps a map or a JIT dump open itself, or if something lies there that it should not write to,
 * such as a link or another user's file. */
bool perf_map_file_claim(struct perf_map_file *file, pid_t pid);

/* Removes the file, unless it was there before. */
void perf_map_file_remove(struct perf_map_file *file);
