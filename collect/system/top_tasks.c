#include "system/top_tasks.h"

#include <unistd.h>

#include "system/procfs.h"

enum { MAX_PROCESSES = 10, MAX_THREADS = 10, MAX_LARGEST_PROCESSES = 5, MAX_THREADS_EXAMINED = 5000 };

struct task_usage {
    struct procfs_task task;
    pid_t pid;
    double cores, window_s;
};
typedef VEC(struct task_usage) task_usages;

struct top_scan {
    const struct top_tasks *last;
    struct top_tasks next;
    pid_t target;
};

void top_tasks_release(struct top_tasks *top) {
    if (top->tasks)
        interner_free(top->tasks);
    vec_free(&top->cpu_s);
}

static void measure(struct top_scan *scan, pid_t pid, pid_t tid, task_usages *found) {
    struct task_usage usage = {.pid = pid};
    if (!procfs_read_task(pid, tid, &usage.task))
        return;
    /* Pids are reused, so the start time is part of the key. */
    double key[] = {pid, tid, usage.task.started_s};
    double used = usage.task.user_s + usage.task.system_s;
    *vec_at(&scan->next.cpu_s, interner_add(scan->next.tasks, KEY_OF(key))) = used;

    const struct top_tasks *last = scan->last;
    uint32_t before = last->tasks ? interner_find(last->tasks, KEY_OF(key)) : INTERNER_NOT_FOUND;
    /* A task that is older than the previous scan, but was not in it, is averaged over its whole life. */
    double window_start_s = usage.task.started_s;
    if (before != INTERNER_NOT_FOUND) {
        window_start_s = last->uptime_s;
        used -= last->cpu_s.items[before];
    } else if (last->tasks && usage.task.started_s >= last->uptime_s) {
        window_start_s = last->uptime_s;
    }
    usage.window_s = scan->next.uptime_s - window_start_s;
    usage.cores = used / MAX(usage.window_s, 0.1);
    vec_push(found, usage);
}

static int by_cores(const void *left, const void *right) {
    const struct task_usage *a = left, *b = right;
    if (a->cores != b->cores)
        return COMPARE(b->cores, a->cores);
    return COMPARE(a->task.id, b->task.id);
}

static int by_memory(const void *left, const void *right) {
    const struct task_usage *a = left, *b = right;
    return COMPARE(b->task.rss_bytes, a->task.rss_bytes);
}

static cJSON *add_row(cJSON *rows, const struct top_scan *scan, const struct task_usage *usage) {
    cJSON *row = json_add_object(rows);
    procfs_add_number(row, "pid", usage->pid);
    json_add_text(row, "name", usage->task.name);
    json_add_text(row, "state", (char[]){usage->task.state, '\0'});
    procfs_add_number(row, "cores", usage->cores);
    procfs_add_number(row, "window_s", MAX(usage->window_s, 0));
    procfs_add_number(row, "cpu_s", usage->task.user_s + usage->task.system_s);
    cJSON_AddBoolToObject(row, "target", usage->pid == scan->target);
    cJSON_AddBoolToObject(row, "collector", usage->pid == getpid());
    return row;
}

static void add_process(cJSON *rows, const struct top_scan *scan, const struct task_usage *usage) {
    cJSON *row = add_row(rows, scan, usage);
    procfs_add_number(row, "parent", usage->task.parent);
    procfs_add_number(row, "threads", usage->task.threads);
    procfs_add_number(row, "rss_bytes", usage->task.rss_bytes);
}

static void measure_threads(struct top_scan *scan, pid_t pid, task_usages *threads) {
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR directory = opendir(path);
    for (int tid; threads->count < MAX_THREADS_EXAMINED && procfs_next_id(directory, &tid);)
        measure(scan, pid, tid, threads);
}

void top_tasks_add(cJSON *snapshot, struct top_tasks *last, double uptime_s, pid_t target) {
    struct top_scan scan = {.last = last, .next = {.tasks = interner_new(), .uptime_s = uptime_s}, .target = target};
    AUTO_FREE task_usages processes = {0}, threads = {0};
    AUTO_DIR directory = opendir("/proc");
    for (int pid; procfs_next_id(directory, &pid);)
        measure(&scan, pid, 0, &processes);
    if (target)
        measure_threads(&scan, target, &threads);

    cJSON *busiest = cJSON_AddObjectToObject(snapshot, "busiest");
    procfs_add_number(busiest, "process_count", (double)processes.count);
    cJSON *rows = cJSON_AddArrayToObject(busiest, "processes");
    vec_sort(&processes, by_cores);
    vec_each(usage, &processes) {
        if (usage->pid != target && (usage - processes.items >= MAX_PROCESSES || usage->cores <= 0))
            continue;
        add_process(rows, &scan, usage);
        if (usage->pid != target)
            measure_threads(&scan, usage->pid, &threads);
    }

    rows = cJSON_AddArrayToObject(busiest, "threads");
    vec_sort(&threads, by_cores);
    for (size_t i = 0; i < MIN(threads.count, MAX_THREADS) && threads.items[i].cores > 0; i++)
        procfs_add_number(add_row(rows, &scan, &threads.items[i]), "tid", threads.items[i].task.id);

    rows = cJSON_AddArrayToObject(busiest, "largest");
    vec_sort(&processes, by_memory);
    for (size_t i = 0; i < MIN(processes.count, MAX_LARGEST_PROCESSES); i++)
        add_process(rows, &scan, &processes.items[i]);

    top_tasks_release(last);
    *last = scan.next;
}
