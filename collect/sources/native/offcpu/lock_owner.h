/* Finds the thread that holds the lock that another waits for. Only glibc's mutexes and write locks record their
 * owner. */
#pragma once

#include "sources/native/offcpu/proc_thread.h"

#define LOCK_OWNER_GONE (-1)

/* Sets `owners[i]` for each thread of one process: a tid, LOCK_OWNER_GONE, or 0 if there is no owner or it is
 * unknown. No other content of the process's memory is returned. */
void lock_owner_find(const struct pool *pool, const struct proc_thread *threads, size_t count, pid_t *owners);
