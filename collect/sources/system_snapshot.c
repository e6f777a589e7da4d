/* system.json at each snapshot: the machine that the collector runs on, and the target's process if it is there. */
#include "core/target_processes.h"
#include "sources/source.h"
#include "store/manifest_json.h"
#include "system/process_tree.h"
#include "system/system.h"

struct system_snapshot_state {
    struct target *target;
    struct system_sampler *sampler;
    struct process_tree tree;
};

/* With several targets, this machine is not described again for each one that runs elsewhere. */
static bool applies(const struct target *target) {
    if (!target_wants(target, CAPTURE_HOST))
        return false;
    return target->local || (target->context->target_count == 1 && !target->origin.pod);
}

static void snapshot_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "read /proc and /sys", "<snapshot>/system.json", "at each snapshot");
}

static void *snapshot_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct system_snapshot_state *machine = xmalloc(sizeof *machine);
    *machine = (struct system_snapshot_state){.target = target, .sampler = system_sampler_new()};
    return machine;
}

/* Marks the busiest processes that descend from the target's, which is the first of `tasks`. */
static void mark_descendants(cJSON *document, const procfs_tasks *tasks) {
    cJSON *rows = json_at(document, "busiest.processes");
    cJSON *row = NULL;
    cJSON_ArrayForEach(row, rows) {
        double pid = json_number(row, "pid");
        for (size_t i = 1; i < tasks->count; i++)
            if (tasks->items[i].id == pid)
                cJSON_AddTrueToObject(row, "descendant");
    }
}

/* A Go service gets no tree: the children of Nomad or containerd are unrelated programs. */
static void add_process_tree(struct system_snapshot_state *machine, cJSON *document) {
    if (target_has_pprof(machine->target) || !json_at(document, "process"))
        return;
    AUTO_FREE procfs_tasks tasks = {0};
    target_processes_list(machine->target, &tasks);
    procfs_add_nonempty(document, "process_tree", process_tree_describe(&machine->tree, &tasks));
    mark_descendants(document, &tasks);
}

static void take_snapshot(void *state, size_t snapshot) {
    struct system_snapshot_state *machine = state;
    struct target *target = machine->target;
    target_follow_restart(target);
    /* A command is expected to end, and a Go service's address may get a new process. */
    bool should_keep_running = target->pid && !target->launch && !target_has_pprof(target);
    bool has_ended = should_keep_running && target_has_ended(target);
    AUTO(cJSON) document = system_snapshot(machine->sampler, has_ended ? 0 : target->pid);
    add_process_tree(machine, document);
    if (should_keep_running)
        cJSON_AddBoolToObject(document, "process_ended", has_ended);
    /* The run's clock keeps the snapshots in order if the system clock is stepped. */
    cJSON_ReplaceItemInObjectCaseSensitive(document, "time", manifest_json_time(run_context_date(target->context)));
    AUTO_FREE char *file = target_snapshot_file(target, snapshot, "system.json");
    target_store_json(target, CAPTURE_HOST, file, "system", document);
}

static void snapshot_close(void *state) {
    struct system_snapshot_state *machine = state;
    system_sampler_free(machine->sampler);
    process_tree_release(&machine->tree);
    free(machine);
}

const struct source system_snapshot_source = {
    .describe = snapshot_describe,
    .open = snapshot_open,
    .snapshot = take_snapshot,
    .close = snapshot_close,
    .runs_while_waiting = true,
};
