#include "sources/system/top_tasks.h"

#include <unistd.h>

#include "sources/system/procfs.h"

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

void top_tasks_release(struct top_tasks *busiest) {
    if (busiest->tasks)
        interner_free(busiest->tasks);
    vec_free(&busiest->cpu_s);
}

static void measure(struct top_scan *look, pid_t pid, pid_t thread, task_usages *found) {
    struct task_usage usage = {.pid = pid};
    if (!procfs_read_task(pid, thread, &usage.task))
        return;
    /* Ids are used again, so the start belongs to the key. */
    double key[] = {pid, thread, usage.task.started_s}, used = usage.task.user_s + usage.task.system_s;
    *vec_at(&look->next.cpu_s, interner_add(look->next.tasks, KEY_OF(key))) = used;

    const struct top_tasks *last = look->last;
    uint32_t before = last->tasks ? interner_find(last->tasks, KEY_OF(key)) : INTERNER_NOT_FOUND;
    bool in_window = before != INTERNER_NOT_FOUND || (last->tasks && usage.task.started_s >= last->uptime_s);
    usage.window_s = look->next.uptime_s - (in_window ? last->uptime_s : usage.task.started_s);
    usage.cores = (used - (before == INTERNER_NOT_FOUND ? 0 : last->cpu_s.items[before])) / MAX(usage.window_s, 0.1);
    vec_push(found, usage);
}

static int by_cores(const void *left, const void *right) {
    const struct task_usage *a = left, *b = right;
    return a->cores != b->cores ? COMPARE(b->cores, a->cores) : COMPARE(a->task.id, b->task.id);
}

static int by_memory(const void *left, const void *right) {
    const struct task_usage *a = left, *b = right;
    return COMPARE(b->task.rss_bytes, a->task.rss_bytes);
}

static cJSON *add_row(cJSON *rows, const struct top_scan *look, const struct task_usage *usage) {
    cJSON *row = json_add_object(rows);
    procfs_add_number(row, "pid", usage->pid);
    json_add_text(row, "name", usage->task.name);
    json_add_text(row, "state", (char[]){usage->task.state, '\0'});
    procfs_add_number(row, "cores", usage->cores);
    procfs_add_number(row, "window_s", MAX(usage->window_s, 0));
    procfs_add_number(row, "cpu_s", usage->task.user_s + usage->task.system_s);
    cJSON_AddBoolToObject(row, "target", usage->pid == look->target);
    cJSON_AddBoolToObject(row, "collector", usage->pid == getpid());
    return row;
}

static void add_process(cJSON *rows, const struct top_scan *look, const struct task_usage *usage) {
    cJSON *row = add_row(rows, look, usage);
    procfs_add_number(row, "parent", usage->task.parent);
    procfs_add_number(row, "threads", usage->task.threads);
    procfs_add_number(row, "rss_bytes", usage->task.rss_bytes);
}

static void measure_threads(struct top_scan *look, pid_t pid, task_usages *threads) {
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR folder = opendir(path);
    for (int thread; threads->count < MAX_THREADS_EXAMINED && procfs_next_id(folder, &thread);)
        measure(look, pid, thread, threads);
}

void top_tasks_add(cJSON *snapshot, struct top_tasks *last, double uptime_s, pid_t target) {
    struct top_scan look = {.last = last, .next = {.tasks = interner_new(), .uptime_s = uptime_s}, .target = target};
    AUTO_FREE task_usages processes = {0}, threads = {0};
    AUTO_DIR folder = opendir("/proc");
    for (int pid; procfs_next_id(folder, &pid);)
        measure(&look, pid, 0, &processes);
    if (target)
        measure_threads(&look, target, &threads);

    cJSON *busiest = cJSON_AddObjectToObject(snapshot, "busiest");
    procfs_add_number(busiest, "process_count", (double)processes.count);
    cJSON *rows = cJSON_AddArrayToObject(busiest, "processes");
    vec_sort(&processes, by_cores);
    vec_each(usage, &processes) {
        if (usage->pid != target && (usage - processes.items >= MAX_PROCESSES || usage->cores <= 0))
            continue;
        add_process(rows, &look, usage);
        if (usage->pid != target)
            measure_threads(&look, usage->pid, &threads);
    }

    rows = cJSON_AddArrayToObject(busiest, "threads");
    vec_sort(&threads, by_cores);
    for (size_t i = 0; i < MIN(threads.count, MAX_THREADS) && threads.items[i].cores > 0; i++)
        procfs_add_number(add_row(rows, &look, &threads.items[i]), "tid", threads.items[i].task.id);

    rows = cJSON_AddArrayToObject(busiest, "largest");
    vec_sort(&processes, by_memory);
    for (size_t i = 0; i < MIN(processes.count, MAX_LARGEST_PROCESSES); i++)
        add_process(rows, &look, &processes.items[i]);

    top_tasks_release(last);
    *last = look.next;
}
