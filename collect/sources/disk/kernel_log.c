#include "sources/disk/kernel_log.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "os/fd.h"
#include "parse/regex.h"
#include "system/procfs.h"

#define LOG_FILE "kernel.log"

struct kernel_log {
    struct target *target;
    VEC(struct procfs_task) processes; /* every one that the target has had */
};

static bool applies(const struct target *target) {
    if (target->origin.pod)
        return false;
    return target->pid || (target->owns_local_files && options_want_local_files(target->context->options));
}

void kernel_log_describe(const struct target *target, struct dry_run_plan *plan) {
    if (applies(target))
        plan->add(plan, "read the OOM kills in /dev/kmsg", LOG_FILE, "at the end, if the service has died");
}

struct kernel_log *kernel_log_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct kernel_log *log = xcalloc(1, sizeof *log);
    log->target = target;
    /* In a watch, these may have died already. */
    if (target->pid)
        vec_push(&log->processes, (struct procfs_task){.id = target->pid});
    if (target->previous_pid)
        vec_push(&log->processes, (struct procfs_task){.id = target->previous_pid});
    return log;
}

void kernel_log_track_process(struct kernel_log *log) {
    struct procfs_task task;
    if (!log->target->pid || !procfs_read_task(log->target->pid, 0, &task))
        return;
    /* The latest name counts: until its exec, a command has the collector's. */
    if (log->processes.count && vec_last(&log->processes)->id == task.id)
        log->processes.count--;
    vec_push(&log->processes, task);
}

/* The kernel logs the pids of the initial PID namespace. */
static bool is_in_initial_pid_namespace(void) {
    const ino_t initial_inode = 0xEFFFFFFC; /* PROC_PID_INIT_INO */
    struct stat status;
    return stat("/proc/self/ns/pid", &status) != 0 || status.st_ino == initial_inode;
}

/* Appends "|" and a pattern for the process's OOM kill: by its pid if that is usable, and else by its name. */
static void add_process_pattern(struct buffer *pattern, const struct procfs_task *task) {
    if (is_in_initial_pid_namespace()) {
        buffer_printf(pattern, "|,pid=%d,| process %d \\(", (int)task->id, (int)task->id);
    } else if (*task->name) {
        buffer_add_text(pattern, "|(?:,task=| \\()");
        regex_add_literal(pattern, bytes_of(task->name));
        buffer_add_text(pattern, "[,)]");
    }
}

/* The same for any process in the unit's cgroup. */
static void add_unit_pattern(struct buffer *pattern, const char *unit) {
    buffer_add_text(pattern, "|task_memcg=[^,]*/");
    regex_add_literal(pattern, bytes_of(unit));
    buffer_add_text(pattern, "[./,]");
}

static bool has_only_units(const struct options *options) {
    return options->units.count && !options->log_files.count;
}

/* Returns a pattern for the kills that may be the service's, or NULL if it has not died. */
static struct regex *victim_pattern(const struct kernel_log *log, bool is_down) {
    const struct options *options = log->target->context->options;
    AUTO_BUFFER alternatives = {0};
    vec_each(process, &log->processes) {
        struct procfs_task current;
        if (!procfs_read_if_alive(process->id, &current))
            add_process_pattern(&alternatives, process);
    }
    if (is_down) {
        if (!alternatives.length && !has_only_units(options))
            return regex_must_compile(""); /* nothing identifies the service, so every kill matches */
        for (size_t i = 0; i < options->units.count; i++)
            add_unit_pattern(&alternatives, options->units.items[i]);
    }
    struct regex *pattern = NULL;
    if (alternatives.length)
        error_free(regex_compile(buffer_text(&alternatives) + strlen("|"), &pattern));
    return pattern;
}

/* The date of the oldest kill that could be relevant. */
static int64_t earliest_date(const struct run_context *ctx, const struct service_activity *activity) {
    if (!activity->is_down || ctx->options->since)
        return ctx->schedule.start_date - ctx->options->since;
    if (has_only_units(ctx->options))
        return 0;
    /* A process logs nothing once it has been killed, but its supervisor may add a line. */
    if (activity->last_logged)
        return activity->last_logged - MINUTE;
    return ctx->schedule.start_date - DISK_DOWN_LOOKBACK;
}

/* A record is "priority,sequence,microseconds,flags;text". */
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

/* Returns the next record's length, or 0 at the end. EPIPE only means that some records were overwritten. */
static size_t read_record(int fd, char *buffer, size_t size) {
    ssize_t length = read(fd, buffer, size);
    while (length < 0 && errno == EPIPE)
        length = read(fd, buffer, size);
    return (size_t)MAX(length, 0);
}

static int64_t boot_date(void) {
    struct timespec monotonic = {0};
    clock_gettime(CLOCK_MONOTONIC, &monotonic);
    return timestamp_now() - monotonic.tv_sec * SECOND - monotonic.tv_nsec;
}

/* A kill has two lines. The summary names the cgroup, and the line after it has the process's memory. */
static void copy_kills(struct target *target, int kmsg_fd, struct regex *victim, int64_t earliest) {
    int64_t boot = boot_date();
    struct disk_log log = {.target = target, .name = xstrdup(LOG_FILE)};
    bool after_matching_summary = false;
    while (true) {
        char record[8192];
        size_t length = read_record(kmsg_fd, record, sizeof record);
        if (length == 0)
            break;
        int64_t since_boot = 0;
        struct bytes text;
        if (!parse_record((struct bytes){record, length}, &since_boot, &text))
            continue;
        int64_t date = boot + since_boot;
        bool is_summary = bytes_starts_with(text, "oom-kill:");
        if (date < earliest || !(is_summary || bytes_contains(text, "Killed process ")))
            continue;
        bool matches = regex_matches(victim, text) || (after_matching_summary && !is_summary);
        after_matching_summary = matches && is_summary;
        if (!matches)
            continue;
        if (!log.start)
            log.start = date;
        AUTO_FREE char *line =
            xasprintf("%s kernel: %.*s\n", timestamp_format(date, TIMESTAMP_MILLISECONDS).text, BYTES_ARG(text));
        disk_log_write(&log, bytes_of(line));
    }
    disk_log_close(&log);
}

void kernel_log_close(struct kernel_log *log, const struct service_activity *activity) {
    struct target *target = log->target;
    AUTO(regex) victim = victim_pattern(log, activity->is_down);
    vec_free(&log->processes);
    free(log);
    if (!victim)
        return;
    AUTO_CLOSE int fd = open("/dev/kmsg", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd >= 0)
        copy_kills(target, fd, victim, earliest_date(target->context, activity) - SECOND);
    else if (!target->launch)
        target_note(target, CAPTURE_LOGS, "the kernel's OOM kills can't be read (/dev/kmsg: %s); root can",
                    strerror(errno));
}
