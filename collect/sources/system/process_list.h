/* This machine's processes, and what each runs on. A command line may hold secrets, so none is given. */
#pragma once

#include "base/vec.h"
#include "sources/system/procfs.h"

struct process_list_row {
    struct procfs_task task;
    double cores;
    const char *kind;    /* ".NET", "Go", "native", or "?" where we may not look */
    const char *program; /* untrusted text */
    bool is_accessible;  /* it is our user's, or we are root */
};
typedef VEC(struct process_list_row) process_list;

/* Fills `all`, the busiest first. It takes half a second. The strings are the arena's. */
void process_list_read(struct arena *arena, process_list *all);
