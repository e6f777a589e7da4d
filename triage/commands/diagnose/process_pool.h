/* Runs tasks in parallel, each in a forked process. A task that crashes, hangs or runs out of memory does not affect
 * the others, and all of its memory is returned when it ends. Results are delivered in the order of the tasks. */
#pragma once

#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

struct process_pool {
    size_t task_count;
    size_t max_running;
    int64_t timeout; /* for each task; 0 for none */
    void *context;

    /* Runs in the worker. It either writes to `out` or returns an error. */
    struct error *(*run_task)(void *context, size_t task, FILE *out);

    /* Runs in the parent as soon as a task has succeeded. It may shorten `output`, which is kept for on_result. */
    struct error *(*on_output)(void *context, size_t task, struct buffer *output);

    /* Runs in the parent for each task, in order. `failure` is NULL or a message. `crashed` means that the message is
     * the pool's, because the worker did not start, died or timed out. */
    void (*on_result)(void *context, size_t task, struct bytes output, const char *failure, bool crashed);
};

void process_pool_run(const struct process_pool *pool);
