/* The manifest's `events`: when a process on this machine stopped, resumed or ended, and when its cgroup had an OOM
 * kill. Snapshots are too far apart to show a pause of seconds, so this polls three small files in between. */
#include <math.h>

#include "sources/source.h"
#include "system/cgroup.h"
#include "system/procfs.h"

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
    bool had_oom_kill;
    bool has_polled;
};

/* Starts to follow the target's current process. It is called again after a restart. */
static void attach(struct process_events *events) {
    struct procfs_task task = {0};
    events->pid = events->target->pid;
    events->state = procfs_read_if_alive(events->pid, &task) ? PROCESS_RUNNING : PROCESS_ENDED;
    events->started_s = task.started_s;
    arena_free(events->arena);
    events->arena = arena_new();
    events->cgroup = cgroup_files_of(events->arena, events->pid);
    events->oom_kills = cgroup_oom_kills(&events->cgroup);
    events->had_oom_kill = false;
}

static enum process_state read_state(const struct process_events *events) {
    /* Unlike the process's stat file, the main thread's costs the same however many threads there are. */
    struct procfs_task task;
    if (!procfs_read_task(events->pid, events->pid, &task) || task.started_s != events->started_s)
        return PROCESS_ENDED;
    if (task.state == 'Z' && !procfs_read_if_alive(events->pid, &task))
        return PROCESS_ENDED;
    if (task.state == 'T' || task.state == 't')
        return PROCESS_STOPPED;
    return cgroup_is_frozen(&events->cgroup) ? PROCESS_FROZEN : PROCESS_RUNNING;
}

static void record_changes(struct process_events *events) {
    static const char *const event_kinds[] = {
        [PROCESS_RUNNING] = "resumed",
        [PROCESS_STOPPED] = "stopped",
        [PROCESS_FROZEN] = "frozen",
    };
    struct target *target = events->target;
    /* The kernel counts a kill before the process is gone, so the counter is read second. */
    enum process_state state = read_state(events);
    double oom_kills = cgroup_oom_kills(&events->cgroup);
    if (oom_kills > events->oom_kills) {
        target_record_event(target, (struct manifest_event){.kind = "oom-kill"});
        events->oom_kills = oom_kills;
        events->had_oom_kill = true;
    }
    if (state == PROCESS_ENDED) {
        bool oom_ruled_out = !isnan(oom_kills) && !events->had_oom_kill;
        if (!target->launch) /* the manifest's `command` says how a command ended */
            target_record_event(target, (struct manifest_event){.kind = "ended", .oom_ruled_out = oom_ruled_out});
    } else if (state != events->state) {
        target_record_event(target,
                            (struct manifest_event){.kind = event_kinds[state], .already = !events->has_polled});
    }
    events->state = state;
    events->has_polled = true;
}

static void check_process(struct process_events *events) {
    if (events->state != PROCESS_ENDED)
        record_changes(events);
    if (events->target->pid && events->target->pid != events->pid)
        attach(events);
}

static void on_timer(void *context) {
    struct process_events *events = context;
    check_process(events);
    loop_arm(events->target->context->loop, &events->timer, loop_now() + POLL_PERIOD);
}

static void events_describe(const struct target *target, struct dry_run_plan *plan) {
    if ((target->pid || target->launch) && target_wants(target, CAPTURE_HOST))
        plan->add(plan, "read the process's state", "-", "four times a second");
}

static void *events_open(struct target *target) {
    if (!target->pid || !target_wants(target, CAPTURE_HOST))
        return NULL;
    struct process_events *events = xmalloc(sizeof *events);
    *events = (struct process_events){.target = target, .timer = {.fire = on_timer, .context = events}};
    attach(events);
    on_timer(events);
    return events;
}

static void events_close(void *state) {
    struct process_events *events = state;
    loop_disarm(events->target->context->loop, &events->timer);
    arena_free(events->arena);
    free(events);
}

/* Events after the run's time is up are not recorded, such as the end of a command that the collector stops. */
static void events_stop(void *state) {
    struct process_events *events = state;
    check_process(events);
    loop_disarm(events->target->context->loop, &events->timer);
}

const struct source process_events_source = {
    .describe = events_describe,
    .open = events_open,
    .stop = events_stop,
    .close = events_close,
};
