/* The snapshots that are kept while a watch waits: the cheap ones, in the run's spool, until they are too old. */
#pragma once

#include "run/run.h"

struct snapshot_history {
    struct run *run;
    struct timer timer;
    size_t oldest; /* the first snapshot that is still there */
    size_t renewed;
};

/* The run must have begun. It is then RUN_WAITING. */
void snapshot_history_open(struct snapshot_history *recent, struct run *run);

/* The date of the oldest snapshot. */
int64_t snapshot_history_start(const struct snapshot_history *recent);

/* What is kept stays in the spool. */
void snapshot_history_close(struct snapshot_history *recent);
