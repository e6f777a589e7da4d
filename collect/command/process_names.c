#include "command/process_names.h"

#include <unistd.h>

#include "system/procfs.h"

/* The kernel keeps this much of a process's name. */
enum { MAX_NAME_LENGTH = 15 };

static bool has_name(pid_t pid, const char *name) {
    struct procfs_task task;
    return procfs_read_if_alive(pid, &task) && strncmp(task.name, name, MAX_NAME_LENGTH) == 0;
}

static struct error *add_named(struct arena *arena, const char *name, struct string_list *pids) {
    AUTO_FREE procfs_tasks tasks = {0};
    procfs_list_processes(&tasks);
    size_t before = pids->count;
    vec_each(task, &tasks) {
        if (task->id != getpid() && has_name(task->id, name) && !has_name(task->parent, name))
            string_list_add(arena, pids, arena_printf(arena, "%d", (int)task->id));
    }
    if (pids->count == before)
        return error_new("--name: no process is called %s; `ps -e` lists the names", name);
    return NULL;
}

struct error *process_names_to_pids(struct arena *arena, struct string_list names, struct string_list *pids) {
    struct error *err = NULL;
    for (size_t i = 0; i < names.count && !err; i++)
        err = add_named(arena, names.items[i], pids);
    return err;
}
