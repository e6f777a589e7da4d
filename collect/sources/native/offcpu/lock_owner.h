/* Who holds the lock that a thread waits for. glibc's mutexes and write locks record that; other locks don't. */
#pragma once

#include "sources/native/offcpu/proc_thread.h"

#define LOCK_OWNER_GONE (-1)

/* For each of one process's threads, sets its lock's holder: a tid, LOCK_OWNER_GONE, or 0 where there is none or it
 * is unknown. Nothing else of the process's memory is given out. */
void lock_owner_find(const struct pool *pool, const struct proc_thread *threads, size_t count, pid_t *owners);
