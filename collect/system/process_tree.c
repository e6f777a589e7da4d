#include "system/process_tree.h"

#include <math.h>

#include "system/fd_counts.h"
#include "system/process_stats.h"
#include "system/tree_memory.h"

void process_tree_release(struct process_tree *tree) {
    blocking_call_runner_release(&tree->runner);
}

static double monotonic_sum_update(struct monotonic_sum *total, double sum) {
    total->value += fmax(0, sum - total->last_sum);
    total->last_sum = sum;
    return total->value;
}

static void add_times(cJSON *object, struct process_tree *tree, const procfs_tasks *tasks) {
    double threads = 0, cpu_s = 0;
    vec_each(task, tasks) {
        threads += task->threads;
        cpu_s += task->user_s + task->system_s + task->reaped_s;
    }
    procfs_add_number(object, "threads", threads);
    procfs_add_number(object, "cpu_s", monotonic_sum_update(&tree->cpu_s, cpu_s));
    if (threads > PROCESS_STATS_MAX_THREADS_READ)
        return;
    double run_queue_s = 0;
    vec_each(task, tasks)
        run_queue_s += fmax(0, process_stats_run_queue_seconds(task->id));
    procfs_add_number(object, "run_queue_s", monotonic_sum_update(&tree->run_queue_s, run_queue_s));
}

/* Each process has its own fd limit, so one worker can run out while the total looks small. */
static void add_descriptors(cJSON *object, const procfs_tasks *tasks) {
    AUTO(fd_counts) fds = fd_counts_new();
    const struct procfs_task *fullest = NULL;
    double fullest_open = 0, fullest_limit = 1, limit_sum = 0;
    vec_each(task, tasks) {
        double open = fd_counts_add_process(fds, task->id);
        double limit = procfs_fd_limit(task->id);
        if (!(open > 0 && limit >= PROCFS_MIN_FD_LIMIT))
            continue;
        limit_sum += limit;
        if (open / limit > fullest_open / fullest_limit) {
            fullest = task;
            fullest_open = open;
            fullest_limit = limit;
        }
    }
    fd_counts_describe(fds, object);
    if (!fullest)
        return;
    procfs_add_number(cJSON_AddObjectToObject(object, "limits"), "descriptors", limit_sum);
    cJSON *row = cJSON_AddObjectToObject(object, "nearest_descriptor_limit");
    procfs_add_number(row, "pid", fullest->id);
    json_add_text(row, "name", fullest->name);
    procfs_add_number(row, "open", fullest_open);
    procfs_add_number(row, "limit", fullest_limit);
}

cJSON *process_tree_describe(struct process_tree *tree, const procfs_tasks *tasks) {
    cJSON *object = cJSON_CreateObject();
    if (!tasks->count)
        return object;
    procfs_add_number(object, "processes", (double)tasks->count);
    add_times(object, tree, tasks);
    add_descriptors(object, tasks);
    tree_memory_describe(object, &tree->runner, tasks, TREE_MEMORY_MAX_PSS_BYTES);
    return object;
}
