/* bundle/os: thin wrappers of the operating system, for file descriptors (fd, file_open), threads (thread, parallel)
 * and child processes (spawn).
 *
 * This header has what triage needs beyond POSIX. On systems other than Linux, each function does the closest thing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* The number of CPUs that this process may run on. */
size_t platform_cpu_count(void);

/* Has this process killed when its parent exits. Returns false where the system cannot do that. */
bool platform_die_with_parent(void);

/* Creates a close-on-exec pipe. On failure it returns false and sets errno. */
bool platform_pipe(int ends[2]);

/* Creates an unnamed, close-on-exec temporary file. On failure it returns -1 and sets errno. */
int platform_temp_file(void);
