/* This machine's processes, and what each runs on. A command line may hold secrets, so none is given. */
#pragma once

#include "base/vec.h"
#include "sources/system/procfs.h"

struct census_row {
    struct procfs_task task;
    double cores;
    const char *kind;    /* ".NET", "Go", "native", or "?" where we may not look */
    const char *program; /* untrusted text */
    bool is_open;        /* it is our user's, or we are root */
};
typedef VEC(struct census_row) census;

/* Fills `all`, the busiest first. It takes half a second. The strings are the arena's. */
void census_take(struct arena *arena, census *all);
