#include "sources/system/busiest.h"

#include <unistd.h>

#include "sources/system/procfs.h"

enum { MOST_PROCESSES = 10, MOST_THREADS = 10, MOST_LARGEST = 5, THREADS_EXAMINED = 5000 };

struct usage {
    struct procfs_task task;
    pid_t pid;
    double cores, window_s;
};
typedef VEC(struct usage) usages;

struct look {
    const struct busiest *last;
    struct busiest next;
    pid_t target;
};

void busiest_release(struct busiest *busiest) {
    if (busiest->tasks)
        interner_free(busiest->tasks);
    vec_free(&busiest->cpu_s);
}

static void measure(struct look *look, pid_t pid, pid_t thread, usages *found) {
    struct usage usage = {.pid = pid};
    if (!procfs_read_task(pid, thread, &usage.task))
        return;
    /* Ids are used again, so the start belongs to the key. */
    double key[] = {pid, thread, usage.task.started_s}, used = usage.task.user_s + usage.task.system_s;
    *vec_at(&look->next.cpu_s, interner_add(look->next.tasks, KEY_OF(key))) = used;

    const struct busiest *last = look->last;
    uint32_t before = last->tasks ? interner_find(last->tasks, KEY_OF(key)) : INTERNER_ABSENT;
    bool in_window = before != INTERNER_ABSENT || (last->tasks && usage.task.started_s >= last->uptime_s);
    usage.window_s = look->next.uptime_s - (in_window ? last->uptime_s : usage.task.started_s);
    usage.cores = (used - (before == INTERNER_ABSENT ? 0 : last->cpu_s.items[before])) / MAX(usage.window_s, 0.1);
    vec_push(found, usage);
}

static int by_cores(const void *left, const void *right) {
    const struct usage *a = left, *b = right;
    return a->cores != b->cores ? COMPARE(b->cores, a->cores) : COMPARE(a->task.id, b->task.id);
}

static int by_memory(const void *left, const void *right) {
    const struct usage *a = left, *b = right;
    return COMPARE(b->task.rss_bytes, a->task.rss_bytes);
}

static cJSON *add_row(cJSON *rows, const struct look *look, const struct usage *usage) {
    cJSON *row = json_add_object(rows);
    procfs_add(row, "pid", usage->pid);
    json_add_text(row, "name", usage->task.name);
    json_add_text(row, "state", (char[]){usage->task.state, '\0'});
    procfs_add(row, "cores", usage->cores);
    procfs_add(row, "window_s", MAX(usage->window_s, 0));
    procfs_add(row, "cpu_s", usage->task.user_s + usage->task.system_s);
    cJSON_AddBoolToObject(row, "target", usage->pid == look->target);
    cJSON_AddBoolToObject(row, "collector", usage->pid == getpid());
    return row;
}

static void add_process(cJSON *rows, const struct look *look, const struct usage *usage) {
    cJSON *row = add_row(rows, look, usage);
    procfs_add(row, "parent", usage->task.parent);
    procfs_add(row, "threads", usage->task.threads);
    procfs_add(row, "rss_bytes", usage->task.rss_bytes);
}

static void measure_threads(struct look *look, pid_t pid, usages *threads) {
    AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);
    AUTO_DIR folder = opendir(path);
    for (int thread; threads->count < THREADS_EXAMINED && procfs_next_number(folder, &thread);)
        measure(look, pid, thread, threads);
}

void busiest_add(cJSON *snapshot, struct busiest *last, double uptime_s, pid_t target) {
    struct look look = {.last = last, .next = {.tasks = interner_new(), .uptime_s = uptime_s}, .target = target};
    AUTO_FREE usages processes = {0}, threads = {0};
    AUTO_DIR folder = opendir("/proc");
    for (int pid; procfs_next_number(folder, &pid);)
        measure(&look, pid, 0, &processes);
    if (target)
        measure_threads(&look, target, &threads);

    cJSON *busiest = cJSON_AddObjectToObject(snapshot, "busiest");
    procfs_add(busiest, "process_count", (double)processes.count);
    cJSON *rows = cJSON_AddArrayToObject(busiest, "processes");
    vec_sort(&processes, by_cores);
    vec_each(usage, &processes) {
        if (usage->pid != target && (usage - processes.items >= MOST_PROCESSES || usage->cores <= 0))
            continue;
        add_process(rows, &look, usage);
        if (usage->pid != target)
            measure_threads(&look, usage->pid, &threads);
    }

    rows = cJSON_AddArrayToObject(busiest, "threads");
    vec_sort(&threads, by_cores);
    for (size_t i = 0; i < MIN(threads.count, MOST_THREADS) && threads.items[i].cores > 0; i++)
        procfs_add(add_row(rows, &look, &threads.items[i]), "tid", threads.items[i].task.id);

    rows = cJSON_AddArrayToObject(busiest, "largest");
    vec_sort(&processes, by_memory);
    for (size_t i = 0; i < MIN(processes.count, MOST_LARGEST); i++)
        add_process(rows, &look, &processes.items[i]);

    busiest_release(last);
    *last = look.next;
}
