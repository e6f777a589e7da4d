/* The logs on this machine: --log-file, --unit, and the kernel's OOM kills. If the first two show that the service is
 * down, the kernel's log is searched for the reason. */
#include "sources/disk/journal.h"
#include "sources/disk/kernel_log.h"
#include "sources/disk/log_tail.h"

struct local_logs {
    struct service_activity activity;
    /* Each is NULL if it does not apply. */
    struct log_tail *tail;
    struct journal *journal;
    struct kernel_log *kernel_log;
};

static void logs_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!target_wants(target, CAPTURE_LOGS))
        return;
    log_tail_describe(target, plan);
    journal_describe(target, plan);
    kernel_log_describe(target, plan);
}

static void *logs_open(struct target *target) {
    if (!target_wants(target, CAPTURE_LOGS))
        return NULL;
    struct local_logs *logs = xcalloc(1, sizeof *logs);
    logs->activity.is_down = target->is_down;
    logs->tail = log_tail_open(target, &logs->activity);
    logs->journal = journal_open(target, &logs->activity);
    logs->kernel_log = kernel_log_open(target);
    return logs;
}

static void logs_snapshot(void *state, size_t snapshot) {
    (void)snapshot;
    struct local_logs *logs = state;
    if (logs->kernel_log)
        kernel_log_track_process(logs->kernel_log);
}

static void logs_stop(void *state) {
    struct local_logs *logs = state;
    if (logs->tail)
        log_tail_stop(logs->tail);
    if (logs->journal)
        journal_stop(logs->journal);
}

static bool logs_busy(const void *state) {
    const struct local_logs *logs = state;
    return (logs->tail && log_tail_is_busy(logs->tail)) || (logs->journal && journal_is_busy(logs->journal));
}

static void logs_close(void *state) {
    struct local_logs *logs = state;
    if (logs->tail)
        log_tail_close(logs->tail);
    if (logs->journal)
        journal_close(logs->journal);
    if (logs->kernel_log)
        kernel_log_close(logs->kernel_log, &logs->activity);
    free(logs);
}

const struct source local_logs_source = {
    .describe = logs_describe,
    .open = logs_open,
    .snapshot = logs_snapshot,
    .stop = logs_stop,
    .busy = logs_busy,
    .close = logs_close,
};
