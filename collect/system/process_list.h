/* This machine's processes with their CPU use and their runtime, for `cprof-debug ps`. It has no command lines,
 * because those may hold secrets. */
#pragma once

#include "base/vec.h"
#include "system/procfs.h"

struct process_list_row {
    struct procfs_task task;
    double cores;
    const char *kind;    /* the runtime, such as ".NET", "Go" or "native"; "?" if we may not look */
    const char *program; /* untrusted text */
    bool is_accessible;  /* it is our user's, or we are root */
};
typedef VEC(struct process_list_row) process_list;

/* Fills `all`, busiest first. It sleeps for half a second to measure. The strings live in `arena`. */
void process_list_read(struct arena *arena, process_list *all);
