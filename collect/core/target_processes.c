#include "core/target_processes.h"

#include <unistd.h>

#include "system/descendants.h"
#include "system/system.h"

bool target_find_any_listener(const struct target *target, struct listener_process *listener) {
    const struct address *address = &target->access.address;
    /* With a path prefix or a query, the listener forwards the requests to some other process. */
    if (!target->peer || target->access.settings[SETTING_PROXY] || *address->prefix || address->query)
        return false;
    if (address->socket_path)
        return listener_find_unix(address->socket_path, listener);
    return listener_find_tcp(target->peer, address->port, listener);
}

bool target_find_listener(const struct target *target, struct listener_process *listener) {
    return target_find_any_listener(target, listener) && listener->is_go && !listener->is_forwarder;
}

bool target_find_process(struct target *target) {
    struct listener_process listener;
    if (!target_find_listener(target, &listener) || listener.pid == target->pid)
        return false;
    target->pid = listener.pid;
    target->local = true;
    return true;
}

void target_follow_restart(struct target *target) {
    pid_t old_pid = target->pid;
    if (!old_pid || target->profiled_as_process)
        return;
    bool still_exists = getpgid(old_pid) >= 0;
    if (still_exists)
        return;
    if (!target_find_process(target))
        return;
    target->previous_pid = old_pid;
    target_note(target, CAPTURE_NONE, "the service has restarted: process %d is gone, and %d listens in its place",
                (int)old_pid, (int)target->pid);
}

bool target_has_ended(struct target *target) {
    struct procfs_task task = {.started_s = -1};
    bool is_alive = procfs_read_if_alive(target->pid, &task);
    if (target->first_seen.pid != target->pid) {
        target->first_seen = (struct target_process){target->pid, task.started_s};
        target->processes.count = 0;
        vec_push(&target->processes, target->first_seen);
    }
    return !is_alive || task.started_s != target->first_seen.started_s;
}

void target_processes_list(struct target *target, procfs_tasks *tasks) {
    if (target->all_processes) {
        procfs_list_processes(tasks);
        return;
    }
    target_has_ended(target); /* the first call puts the target's process in `processes` */
    vec_each(known, &target->processes) {
        struct procfs_task task;
        if (procfs_read_task(known->pid, 0, &task) && task.started_s == known->started_s)
            vec_push(tasks, task);
    }
    descendants_add(tasks);

    target->processes.count = 0;
    vec_each(task, tasks)
        vec_push(&target->processes, (struct target_process){task->id, task->started_s});
}
