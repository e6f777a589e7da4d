/* The snapshots that a watch takes while it waits. Only the cheap sources run, and their files stay in the spool until
 * they are older than --keep. */
#pragma once

#include "run/run.h"

struct snapshot_history {
    struct run *run;
    struct timer timer;
    size_t oldest;       /* the first snapshot that is still in the spool */
    size_t last_restart; /* the snapshot at which the sources were last restarted */
};

/* The run must have begun. Its phase becomes RUN_WAITING. */
void snapshot_history_open(struct snapshot_history *history, struct run *run);

/* The date of the oldest snapshot. */
int64_t snapshot_history_start(const struct snapshot_history *history);

/* Closes the sources. The files stay in the spool. */
void snapshot_history_close(struct snapshot_history *history);
