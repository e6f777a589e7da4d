/* Guards and cleans up the file /tmp/perf-PID.map, which the collector asks a runtime to write. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Zero it to start. */
struct perf_map_file {
    char *name; /* if the file is ours to remove; else NULL */
    int tmp_fd; /* with `name`: the process's /tmp, which outlives the process */
};

/* Call it before the request. Returns false if the process already has a map or a JIT dump open, or if the path
 * holds something that it should not write to, such as a symlink or another user's file. */
bool perf_map_file_claim(struct perf_map_file *file, pid_t pid);

/* Removes the file, unless it was there before. */
void perf_map_file_remove(struct perf_map_file *file);
