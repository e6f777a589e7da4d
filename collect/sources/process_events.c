/* The manifest's `events`: when a process on this machine stopped, resumed or ended, and when its cgroup had an OOM
 * kill. Snapshots are too far apart to show a pause of seconds, so this polls three small files in between. */
#include <math.h>

#include "core/reporter.h"
#include "sources/source.h"
#include "sources/system/cgroup.h"
#include "sources/system/procfs.h"

#define POLL_PERIOD (250 * MILLISECOND)

enum process_state { PROCESS_RUNNING, PROCESS_STOPPED, PROCESS_FROZEN, PROCESS_ENDED };

struct process_events {
    struct target *target;
    struct timer timer;
    struct arena *arena; /* for the cgroup's paths */
    pid_t pid;
    double started_s;
    enum process_state state;
    struct cgroup_files cgroup;
    double oom_kills;
    bool had_oom_kill, has_looked;
};

/* `flag` is a key that is set to true, or NULL. */
static void add_event(struct target *target, const char *kind, const char *flag) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "target", target->name);
    json_add_text(entry, "kind", kind);
    cJSON_AddItemToObject(entry, "time", manifest_time(run_context_date(target->context)));
    if (flag)
        cJSON_AddTrueToObject(entry, flag);
    manifest_add(target->reporter->manifest, "events", entry);
}

/* Starts on the target's process, which is another after a restart. */
static void attach(struct process_events *liveness) {
    struct procfs_task task = {0};
    liveness->pid = liveness->target->pid;
    liveness->state = procfs_read_if_alive(liveness->pid, &task) ? PROCESS_RUNNING : PROCESS_ENDED;
    liveness->started_s = task.started_s;
    arena_free(liveness->arena);
    liveness->arena = arena_new();
    liveness->cgroup = cgroup_files_of(liveness->arena, liveness->pid);
    liveness->oom_kills = cgroup_oom_kills(&liveness->cgroup);
    liveness->had_oom_kill = false;
}

static enum process_state read_state(const struct process_events *liveness) {
    /* The main thread's file costs the same however many threads there are. */
    struct procfs_task task;
    if (!procfs_read_task(liveness->pid, liveness->pid, &task) || task.started_s != liveness->started_s)
        return PROCESS_ENDED;
    if (task.state == 'Z' && !procfs_read_if_alive(liveness->pid, &task))
        return PROCESS_ENDED;
    if (task.state == 'T' || task.state == 't')
        return PROCESS_STOPPED;
    return cgroup_is_frozen(&liveness->cgroup) ? PROCESS_FROZEN : PROCESS_RUNNING;
}

static void record_changes(struct process_events *liveness) {
    static const char *const event_kinds[] = {
        [PROCESS_RUNNING] = "resumed",
        [PROCESS_STOPPED] = "stopped",
        [PROCESS_FROZEN] = "frozen",
    };
    struct target *target = liveness->target;
    /* The kernel counts a kill before the process is gone, so the counter is read second. */
    enum process_state state = read_state(liveness);
    double oom_kills = cgroup_oom_kills(&liveness->cgroup);
    if (oom_kills > liveness->oom_kills) {
        add_event(target, "oom-kill", NULL);
        liveness->oom_kills = oom_kills;
        liveness->had_oom_kill = true;
    }
    if (state == PROCESS_ENDED) {
        bool oom_ruled_out = !isnan(oom_kills) && !liveness->had_oom_kill;
        if (!target->launch) /* the manifest's `command` says how that ended */
            add_event(target, "ended", oom_ruled_out ? "oom_ruled_out" : NULL);
    } else if (state != liveness->state) {
        add_event(target, event_kinds[state], liveness->has_looked ? NULL : "already");
    }
    liveness->state = state;
    liveness->has_looked = true;
}

static void check_process(struct process_events *liveness) {
    if (liveness->state != PROCESS_ENDED)
        record_changes(liveness);
    if (liveness->target->pid && liveness->target->pid != liveness->pid)
        attach(liveness);
}

static void on_timer(void *context) {
    struct process_events *liveness = context;
    check_process(liveness);
    loop_arm(liveness->target->context->loop, &liveness->timer, loop_now() + POLL_PERIOD);
}

static void liveness_describe(const struct target *target, struct dry_run_plan *plan) {
    if ((target->pid || target->launch) && target_wants(target, CAPTURE_HOST))
        plan->add(plan, "read the process's state", "-", "four times a second");
}

static void *liveness_open(struct target *target) {
    if (!target->pid || !target_wants(target, CAPTURE_HOST))
        return NULL;
    struct process_events *liveness = xmalloc(sizeof *liveness);
    *liveness = (struct process_events){.target = target, .timer = {.fire = on_timer, .context = liveness}};
    attach(liveness);
    on_timer(liveness);
    return liveness;
}

static void liveness_close(void *state) {
    struct process_events *liveness = state;
    loop_disarm(liveness->target->context->loop, &liveness->timer);
    arena_free(liveness->arena);
    free(liveness);
}

/* What happens after the run's time is up is left out, such as the end of a command that the collector stops. */
static void liveness_stop(void *state) {
    struct process_events *liveness = state;
    check_process(liveness);
    loop_disarm(liveness->target->context->loop, &liveness->timer);
}

const struct source process_events_source = {
    .describe = liveness_describe, .open = liveness_open, .stop = liveness_stop, .close = liveness_close};
