/* The "process_tree" object of system.json: totals over a process and its descendants. */
#pragma once

#include "system/blocking_call.h"
#include "system/procfs.h"

/* A sum over the live processes falls when one exits. This one adds up only the increases, so it is a valid counter. */
struct monotonic_sum {
    double last_sum, value;
};

/* What is kept from one snapshot to the next. Zero it to start. */
struct process_tree {
    struct blocking_call_runner runner;
    struct monotonic_sum cpu_s, run_queue_s;
};

void process_tree_release(struct process_tree *tree);

/* `tasks` has the root first. The caller owns the result. */
cJSON *process_tree_describe(struct process_tree *tree, const procfs_tasks *tasks);
