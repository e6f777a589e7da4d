/* system.json at each snapshot: the machine that the collector runs on, and the target's process if it is there. */
#include "sources/source.h"
#include "sources/system/system.h"

struct machine {
    struct target *target;
    struct system_sampler *sampler;
};

/* A fleet's bundle does not repeat the collector's machine for each target that runs elsewhere. */
static bool applies(const struct target *target) {
    return target_wants(target, CAPTURE_HOST) &&
           (target->local || (target->run->targets.count == 1 && !target->origin.pod));
}

static void machine_describe(const struct target *target, struct plan *plan) {
    if (applies(target))
        plan->add(plan, "read /proc and /sys", "<snapshot>/system.json", "at each snapshot");
}

static void *machine_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct machine *machine = xmalloc(sizeof *machine);
    *machine = (struct machine){target, system_sampler_new()};
    return machine;
}

static void machine_snapshot(void *state, size_t snapshot) {
    struct machine *machine = state;
    struct target *target = machine->target;
    target_follow_restart(target);
    /* A command is meant to end, and a service's address may get a new process. */
    bool should_last = target->pid && !target->launch && !target->has_address;
    bool has_ended = should_last && target_has_ended(target);
    AUTO(cJSON) document = system_snapshot(machine->sampler, has_ended ? 0 : target->pid);
    if (should_last)
        cJSON_AddBoolToObject(document, "process_ended", has_ended);
    /* The run's clock keeps snapshots in order when the system's is set. */
    cJSON_ReplaceItemInObjectCaseSensitive(document, "time", manifest_time(run_date(target->run)));
    AUTO_FREE char *file = target_snapshot_file(target, snapshot, "system.json");
    target_store_json(target, CAPTURE_HOST, file, "system", document);
}

static void machine_close(void *state) {
    struct machine *machine = state;
    system_sampler_free(machine->sampler);
    free(machine);
}

const struct source machine_source = {.describe = machine_describe,
                                      .open = machine_open,
                                      .snapshot = machine_snapshot,
                                      .close = machine_close,
                                      .can_rest = true};
