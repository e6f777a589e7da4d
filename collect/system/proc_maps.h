/* Reads a process's memory mappings from /proc/PID/maps, one at a time. */
#pragma once

#include <sys/types.h>

#include "base/alloc.h"
#include "base/bytes.h"

struct proc_mapping {
    uint64_t start, limit, offset, inode;
    bool is_writable, is_executable, is_shared;
    struct bytes path; /* a file, a name such as "[vdso]", or empty; valid until the next call */
};

struct proc_maps;

/* Reads through one of the process's threads, or with a `tid` of 0, through its first. If the file cannot be opened,
 * there are no mappings. */
struct proc_maps *proc_maps_open(pid_t pid, pid_t tid);
void proc_maps_free(struct proc_maps *maps);
DEFINE_AUTO(proc_maps, proc_maps_free)

/* False at the end. */
bool proc_maps_next(struct proc_maps *maps, struct proc_mapping *mapping);
