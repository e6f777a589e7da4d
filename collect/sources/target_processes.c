#include "sources/target_processes.h"

#include "sources/system/descendants.h"

void target_processes_list(struct target *target, procfs_tasks *tasks) {
    if (target->all_processes) {
        procfs_list_processes(tasks);
        return;
    }
    target_has_ended(target); /* the first call puts the target's process in `family` */
    struct procfs_task task;
    vec_each(known, &target->processes)
        if (procfs_read_task(known->pid, 0, &task) && task.started_s == known->started_s)
            vec_push(tasks, task);
    descendants_add(tasks);

    target->processes.count = 0;
    vec_each(found, tasks)
        vec_push(&target->processes, (struct target_process){found->id, found->started_s});
}
