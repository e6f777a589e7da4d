/* kernel.log: the kernel's lines on OOM kills, for a service that was down at the start or died during the run. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "os/fd.h"
#include "parse/regex.h"
#include "sources/disk/disk.h"
#include "sources/system/procfs.h"

#define LOG_FILE "kernel.log"

struct kernel_log {
    struct target *target;
    VEC(struct procfs_task) seen; /* the processes that the target has had */
};

static bool applies(const struct target *target) {
    return target_wants(target, CAPTURE_LOGS) && !target->origin.pod &&
           (target->pid || (disk_is_wanted(target->context->options) && target->owns_local_files));
}

static void kernel_log_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "read the OOM kills in /dev/kmsg", LOG_FILE, "at the end, if the service has died");
}

static void kernel_log_snapshot(void *state, size_t snapshot) {
    (void)snapshot;
    struct kernel_log *log = state;
    struct procfs_task task;
    if (!log->target->pid || !procfs_read_task(log->target->pid, 0, &task))
        return;
    if (log->seen.count && vec_last(&log->seen)->id == task.id)
        log->seen.count--; /* a command has had our name until it started */
    vec_push(&log->seen, task);
}

static void *kernel_log_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct kernel_log *log = xcalloc(1, sizeof *log);
    log->target = target;
    /* A watch may have seen it die already. */
    if (target->pid)
        vec_push(&log->seen, (struct procfs_task){.id = target->pid});
    if (target->previous_pid)
        vec_push(&log->seen, (struct procfs_task){.id = target->previous_pid});
    return log;
}

/* The kernel writes the pids of the first PID namespace. */
static bool is_in_first_pid_namespace(void) {
    const ino_t first_inode = 0xEFFFFFFC; /* PROC_PID_INIT_INO */
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == first_inode;
}

static bool has_died(const struct procfs_task *task) {
    struct procfs_task now;
    return !procfs_read_if_alive(task->id, &now);
}

static void add_process_pattern(struct buffer *pattern, const struct procfs_task *task) {
    if (is_in_first_pid_namespace()) {
        buffer_printf(pattern, "|,pid=%d,| process %d \\(", (int)task->id, (int)task->id);
    } else if (*task->name) {
        buffer_add_text(pattern, "|(?:,task=| \\()");
        regex_add_literal(pattern, bytes_of(task->name));
        buffer_add_text(pattern, "[,)]");
    }
}

/* Which kills may be the service's. NULL if it has not died. */
static struct regex *victim_pattern(const struct kernel_log *log) {
    const struct target *target = log->target;
    const struct options *options = target->context->options;
    AUTO_BUFFER choices = {0};
    vec_each(task, &log->seen)
        if (has_died(task))
            add_process_pattern(&choices, task);
    if (target->is_down && !choices.length && (options->log_files.count || !options->units.count))
        return regex_must_compile("");
    for (size_t i = 0; target->is_down && i < options->units.count; i++) {
        buffer_add_text(&choices, "|task_memcg=[^,]*/");
        regex_add_literal(&choices, bytes_of(options->units.items[i]));
        buffer_add_text(&choices, "[./,]");
    }
    struct regex *pattern = NULL;
    if (choices.length)
        error_free(regex_compile(buffer_text(&choices) + 1, &pattern));
    return pattern;
}

static int64_t earliest_time(const struct target *target) {
    const struct run_context *ctx = target->context;
    if (!target->is_down || ctx->options->since)
        return ctx->schedule.start_date - ctx->options->since;
    if (ctx->options->units.count && !ctx->options->log_files.count)
        return 0;
    /* A process logs nothing once it has been killed, but its supervisor may add a line. */
    if (target->last_logged)
        return target->last_logged - MINUTE;
    return ctx->schedule.start_date - DISK_DOWN_LOOKBACK;
}

/* A record is "priority,number,microseconds,flags;text". */
static bool parse_record(struct bytes record, int64_t *since_boot, struct bytes *text) {
    struct bytes header = bytes_cut(&record, ';');
    bytes_cut(&header, ',');
    bytes_cut(&header, ',');
    *text = bytes_cut(&record, '\n');
    int64_t microseconds = 0;
    if (!bytes_to_int(bytes_cut(&header, ','), &microseconds))
        return false;
    *since_boot = microseconds * 1000;
    return true;
}

static void copy_kills(struct target *target, int kmsg, struct regex *victim) {
    struct timespec monotonic = {0};
    clock_gettime(CLOCK_MONOTONIC, &monotonic);
    int64_t boot = timestamp_now() - monotonic.tv_sec * SECOND - monotonic.tv_nsec;
    int64_t earliest = earliest_time(target) - SECOND;
    struct disk_log log = {.target = target, .name = xstrdup(LOG_FILE)};
    bool follows_match = false;
    char record[8192];
    for (ssize_t length; (length = read(kmsg, record, sizeof record)) > 0 || (length < 0 && errno == EPIPE);) {
        int64_t since_boot = 0;
        struct bytes text;
        if (length < 0 || !parse_record((struct bytes){record, (size_t)length}, &since_boot, &text))
            continue;
        /* A summary names the cgroup, and the line after it the memory that the process had. */
        bool is_summary = bytes_starts_with(text, "oom-kill:");
        if (boot + since_boot < earliest || !(is_summary || bytes_contains(text, "Killed process ")))
            continue;
        bool is_match = regex_matches(victim, text) || (follows_match && !is_summary);
        follows_match = is_match && is_summary;
        if (!is_match)
            continue;
        if (!log.start)
            log.start = boot + since_boot;
        AUTO_FREE char *line = xasprintf(
            "%s kernel: %.*s\n", timestamp_format(boot + since_boot, TIMESTAMP_MILLISECONDS).text, BYTES_ARG(text));
        disk_log_write(&log, bytes_of(line));
    }
    disk_log_close(&log);
}

static void kernel_log_close(void *state) {
    struct kernel_log *log = state;
    AUTO(regex) victim = victim_pattern(log);
    AUTO_CLOSE int kmsg = victim ? open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (kmsg >= 0)
        copy_kills(log->target, kmsg, victim);
    else if (victim && !log->target->launch)
        target_note(log->target, CAPTURE_LOGS, "the kernel's OOM kills can't be read (/dev/kmsg: %s); root can",
                    strerror(errno));
    vec_free(&log->seen);
    free(log);
}

const struct source kernel_log_source = {.describe = kernel_log_describe,
                                         .open = kernel_log_open,
                                         .snapshot = kernel_log_snapshot,
                                         .close = kernel_log_close};
