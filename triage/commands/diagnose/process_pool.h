/* Runs tasks, each in a process of its own, so that one which crashes, hangs or is killed for its memory costs only
 * itself, and all of its memory is given back. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

struct process_pool {
    size_t task_count;
    size_t max_running;
    int64_t timeout; /* for each task; 0: none */
    void *context;
    /* Runs in the task's process. It either writes to `out` or returns an error. */
    struct error *(*run_task)(void *context, size_t task, FILE *out);
    /* Runs in the caller's as soon as a task has succeeded, and may shorten what is kept of it. */
    struct error *(*on_output)(void *context, size_t task, struct buffer *written);
    /* Runs in the caller's, for each task in order, with what was written or else why there is nothing. `lost` says
     * that the reason is ours, and not the task's own. */
    void (*on_result)(void *context, size_t task, struct bytes written, const char *failure, bool lost);
};

void process_pool_run(const struct process_pool *workers);
