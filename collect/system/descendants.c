#include "system/descendants.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/interner.h"

static struct interner *pids_of(const procfs_tasks *tasks) {
    struct interner *pids = interner_new();
    vec_each(task, tasks)
        interner_add(pids, KEY_OF(task->id));
    return pids;
}

static bool contains(const struct interner *pids, pid_t pid) {
    return interner_find(pids, KEY_OF(pid)) != INTERNER_NOT_FOUND;
}

void descendants_add_by_scan(procfs_tasks *tasks) {
    AUTO_FREE procfs_tasks all = {0};
    procfs_list_processes(&all);
    AUTO(interner) pids = pids_of(tasks);
    /* Each pass adds at least one generation. Pids mostly rise, so the first adds nearly all. */
    for (size_t before = 0; before != tasks->count;) {
        before = tasks->count;
        vec_each(task, &all) {
            if (contains(pids, task->parent) && !contains(pids, task->id)) {
                interner_add(pids, KEY_OF(task->id));
                vec_push(tasks, *task);
            }
        }
    }
}

/* The kernel lists a child under the thread that forked it. */
static void add_thread_children(procfs_tasks *tasks, struct interner *pids, pid_t parent, pid_t tid, size_t max_tasks) {
    AUTO(arena) arena = arena_new();
    struct bytes children = procfs_read(arena, "/proc/%d/task/%d/children", parent, tid);
    for (int64_t number; tasks->count < max_tasks && bytes_to_int(bytes_word(&children), &number);) {
        struct procfs_task child;
        pid_t pid = (pid_t)number;
        if (contains(pids, pid) || pid == getpid() || !procfs_read_task(pid, 0, &child))
            continue;
        interner_add(pids, KEY_OF(pid));
        vec_push(tasks, child);
    }
}

static void add_children(procfs_tasks *tasks, struct interner *pids, pid_t parent) {
    AUTO_FREE char *path = xasprintf("/proc/%d/task", parent);
    AUTO_DIR threads = opendir(path);
    for (int tid; procfs_next_id(threads, &tid);)
        add_thread_children(tasks, pids, parent, tid, SIZE_MAX);
}

/* A scan reads a file for each process on the host, and a walk one for each thread in the tree. */
static bool should_scan(const procfs_tasks *tasks) {
    if (access("/proc/thread-self/children", R_OK) != 0) /* CONFIG_PROC_CHILDREN is off */
        return true;
    double threads = 0;
    vec_each(task, tasks)
        threads += task->threads;
    struct stat proc;
    return stat("/proc", &proc) == 0 && threads > (double)proc.st_nlink; /* /proc has a link for each process */
}

void descendants_add(procfs_tasks *tasks) {
    if (should_scan(tasks)) {
        descendants_add_by_scan(tasks);
        return;
    }
    AUTO(interner) pids = pids_of(tasks);
    for (size_t i = 0; i < tasks->count; i++)
        add_children(tasks, pids, tasks->items[i].id);
}

void descendants_add_by_main_threads(procfs_tasks *tasks, size_t max_tasks) {
    AUTO(interner) pids = pids_of(tasks);
    for (size_t i = 0; i < tasks->count && tasks->count < max_tasks; i++)
        add_thread_children(tasks, pids, tasks->items[i].id, tasks->items[i].id, max_tasks);
}
