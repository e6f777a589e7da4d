/* What triage asks of the system beyond POSIX. On systems other than Linux, each does the nearest thing. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Those that this process may run on. */
size_t platform_cpu_count(void);

/* Has this process killed when its parent ends. False where the system can't. */
bool platform_die_with_parent(void);

/* A pipe, and a file with no name. Both are closed on exec. They give false or -1, and errno. */
bool platform_pipe(int ends[2]);
int platform_temp_file(void);
