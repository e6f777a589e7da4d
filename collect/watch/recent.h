/* The snapshots that are kept while a watch waits: the cheap ones, in the run's spool, until they are too old. */
#pragma once

#include "run/run.h"

struct recent {
    struct run *run;
    struct timer timer;
    size_t oldest; /* the first snapshot that is still there */
    size_t renewed;
};

/* The run must have begun. It is then RUN_WAITING. */
void recent_open(struct recent *recent, struct run *run);

/* The date of the oldest snapshot. */
int64_t recent_start(const struct recent *recent);

/* What is kept stays in the spool. */
void recent_close(struct recent *recent);
