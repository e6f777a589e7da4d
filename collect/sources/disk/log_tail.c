#include "sources/disk/log_tail.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "base/units.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "sources/disk/log_history.h"

#define POLL_PERIOD (200 * MILLISECOND)

enum {
    CHUNK_BYTES = 64 << 10,
    MAX_CHUNKS_PER_TURN = 4, /* of each file, before the event loop gets to run again */
    FINGERPRINT_BYTES = 64,
    MIN_DOWN_BYTES = 1 << 20, /* that are read of the log of a service that is down */
};

struct tailed_file {
    struct disk_log log;
    const char *path;
    struct log_history *history; /* the rotated files, until they have been read */
    int fd;                      /* -1 until the file exists */
    off_t offset;
    off_t initial_size;
    off_t end_offset; /* where reading ends, once the run has stopped */
    /* The bytes before `offset`. If they change, the file has been truncated and written again. */
    char fingerprint[FINGERPRINT_BYTES];
    size_t fingerprint_length;
    bool is_behind; /* there is more to read right away */
};

struct log_tail {
    struct target *target;
    struct service_activity *activity;
    VEC(struct tailed_file) files;
    struct timer timer;
};

static bool applies(const struct target *target) {
    return target->owns_local_files && target->context->options->log_files.count;
}

static char *name_in_bundle(const struct target *target, struct interner *used_names, const char *path) {
    struct bytes stem = bytes_base_name(bytes_of(path));
    if (bytes_ends_with(stem, ".log"))
        stem.length -= strlen(".log");
    if (!stem.length)
        stem = bytes_of("log");
    return disk_unique_name(target, used_names, "logs", stem, ".log");
}

void log_tail_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    const struct options *options = target->context->options;
    const char *when = options->since ? "from --since on, with its rotated files" : "the whole run";
    AUTO(interner) used_names = interner_new();
    for (size_t i = 0; i < options->log_files.count; i++) {
        AUTO_FREE char *action = xasprintf("follow %s", options->log_files.items[i]);
        AUTO_FREE char *name = name_in_bundle(target, used_names, options->log_files.items[i]);
        plan->add(plan, action, name, when);
    }
}

static void seek_to(struct tailed_file *file, off_t offset) {
    off_t start = MAX(offset - FINGERPRINT_BYTES, 0);
    ssize_t length = pread(file->fd, file->fingerprint, (size_t)(offset - start), start);
    file->fingerprint_length = (size_t)MAX(length, 0);
    file->offset = offset;
}

static void fail(struct tailed_file *file, const char *reason) {
    target_fail(file->log.target, CAPTURE_LOGS, file->log.name, "%s: %s", file->path, reason);
    file->log.ended = true;
}

/* Switches to the file that has the name now, at its start. A pipe is refused: reading it would take lines away from
 * its real reader. */
static bool open_file(struct tailed_file *file) {
    int fd = safe_open_file((struct safe_open_options){0}, file->path);
    if (fd < 0) {
        if (errno == SAFE_OPEN_NOT_REGULAR)
            fail(file, "it is not a regular file; name the file that the log is written to, or use --unit");
        else if (errno == EACCES)
            fail(file, "permission denied; run as a user who may read it");
        else if (errno != ENOENT)
            fail(file, safe_open_strerror(errno));
        return false;
    }
    if (file->fd >= 0)
        close(file->fd);
    file->fd = fd;
    disk_log_end_line(&file->log);
    seek_to(file, 0);
    return true;
}

/* The file's modification time, but no later than the start of the run. */
static int64_t last_write_time(const struct tailed_file *file) {
    int64_t run_start = file->log.target->context->schedule.start_date;
    struct stat status;
    if (fstat(file->fd, &status) == 0 && status.st_mtime > 0 && status.st_mtime < run_start / SECOND)
        return status.st_mtime * SECOND;
    return run_start;
}

/* Starts reading at `offset`, after the lines since `since` in the rotated files, within MAX_PAST_LOG_BYTES in all. */
static void start_in_past(struct tailed_file *file, off_t offset, int64_t since) {
    off_t min_offset = file->initial_size - (off_t)MAX_PAST_LOG_BYTES;
    if (offset < min_offset)
        target_note(file->log.target, CAPTURE_LOGS, "%s: only the last %s before the run were taken", file->path,
                    units_size(MAX_PAST_LOG_BYTES).text);
    else
        file->history = log_history_open(file->path, file->fd, since, (uint64_t)(offset - min_offset));
    seek_to(file, log_history_line_start(file->fd, MAX(offset, min_offset)));
}

static void choose_start(struct tailed_file *file, struct service_activity *activity) {
    const struct run_context *ctx = file->log.target->context;
    off_t size = lseek(file->fd, 0, SEEK_END);
    file->initial_size = MAX(size, 0);
    if (ctx->options->since) {
        int64_t since = ctx->schedule.start_date - ctx->options->since;
        start_in_past(file, log_history_find(file->fd, since), since);
    } else if (activity->is_down) {
        /* A service that is down writes no more, so the time before its last line is what matters. */
        int64_t last_write = last_write_time(file);
        activity->last_logged = MAX(activity->last_logged, last_write);
        int64_t since = MAX(last_write - DISK_DOWN_LOOKBACK, 1);
        file->log.start = since;
        /* The modification time may be that of a copy, and far later than the last line. */
        off_t max_offset = MAX(file->initial_size - MIN_DOWN_BYTES, 0);
        off_t offset = log_history_find(file->fd, since);
        start_in_past(file, MIN(offset, max_offset), since);
    } else {
        seek_to(file, log_history_line_start(file->fd, file->initial_size));
    }
}

static void read_history(struct tailed_file *file) {
    struct bytes lines;
    if (log_history_next(file->history, &lines)) {
        disk_log_write(&file->log, lines);
        return;
    }
    const char *gap = log_history_gap(file->history);
    if (gap)
        target_note(file->log.target, CAPTURE_LOGS, "older lines are missing: %s", gap);
    log_history_free(TAKE(file->history));
}

/* Starts again from the beginning if the file has been truncated, as by logrotate's copytruncate. */
static void check_truncation(struct tailed_file *file) {
    char current[FINGERPRINT_BYTES];
    ssize_t length = pread(file->fd, current, file->fingerprint_length, file->offset - (off_t)file->fingerprint_length);
    if (length < 0)
        return;
    struct bytes expected = {file->fingerprint, file->fingerprint_length};
    if (bytes_equal((struct bytes){current, (size_t)length}, expected))
        return;
    target_note(file->log.target, CAPTURE_LOGS, "%s was emptied; the lines just before that may be missing",
                file->path);
    disk_log_end_line(&file->log);
    seek_to(file, 0);
}

/* The writer keeps using the old file until it is told to reopen, so the new one counts only once it is not empty. */
static bool is_rotated(const struct tailed_file *file) {
    struct stat by_name, by_fd;
    AUTO_CLOSE int path_fd = safe_open_path((struct safe_open_options){0}, file->path, &by_name);
    if (path_fd < 0)
        return errno == SAFE_OPEN_UNTRUSTED_LINK; /* so that open_file reports it */
    if (fstat(file->fd, &by_fd) != 0 || by_name.st_size == 0)
        return false;
    return by_name.st_ino != by_fd.st_ino || by_name.st_dev != by_fd.st_dev;
}

/* Copies one chunk, and returns pread's result. A writer without O_APPEND leaves a hole of NULs in a file that was
 * truncated under it, which is skipped. */
static ssize_t copy_chunk(struct tailed_file *file) {
    off_t start = file->offset;
    if (!file->log.mid_line) {
        off_t data_start = lseek(file->fd, file->offset, SEEK_DATA);
        start = MAX(start, data_start);
    }
    char buffer[CHUNK_BYTES];
    ssize_t length = pread(file->fd, buffer, sizeof buffer, start);
    if (length <= 0)
        return length;
    struct bytes chunk = {buffer, (size_t)length};
    bool is_in_hole = start > file->offset || bytes_equal(bytes_prefix(chunk, 2), (struct bytes){"\0\0", 2});
    while (is_in_hole && chunk.length && chunk.data[0] == '\0')
        chunk = bytes_skip(chunk, 1);
    disk_log_write(&file->log, chunk);
    seek_to(file, start + length);
    return length;
}

/* Does a bounded amount of work. Returns whether there may be more to read right away. */
static bool read_step(struct tailed_file *file) {
    if (file->log.ended)
        return false;
    if (file->fd < 0 && !open_file(file))
        return false;
    if (file->history) {
        read_history(file);
        return true;
    }
    bool rotated = is_rotated(file);
    check_truncation(file);
    ssize_t length = copy_chunk(file);
    if (length < 0) {
        fail(file, strerror(errno));
        return false;
    }
    if (length > 0)
        return rotated || file->offset < file->end_offset;
    if (rotated)
        return open_file(file);
    return false;
}

static void poll_files(void *context) {
    struct log_tail *tail = context;
    const struct run_context *ctx = tail->target->context;
    bool any_is_behind = false;
    vec_each(file, &tail->files) {
        file->is_behind = true;
        for (int i = 0; i < MAX_CHUNKS_PER_TURN && file->is_behind; i++)
            file->is_behind = read_step(file);
        if (file->is_behind)
            any_is_behind = true;
    }
    if (any_is_behind)
        loop_arm(ctx->loop, &tail->timer, loop_now());
    else if (ctx->phase == RUN_COLLECTING)
        loop_arm(ctx->loop, &tail->timer, loop_now() + POLL_PERIOD);
}

struct log_tail *log_tail_open(struct target *target, struct service_activity *activity) {
    if (!applies(target))
        return NULL;
    struct log_tail *tail = xmalloc(sizeof *tail);
    *tail = (struct log_tail){.target = target, .activity = activity, .timer = {.fire = poll_files, .context = tail}};
    AUTO(interner) used_names = interner_new();
    const struct string_list *paths = &target->context->options->log_files;
    for (size_t i = 0; i < paths->count; i++) {
        struct tailed_file file = {
            .log = {.target = target, .name = name_in_bundle(target, used_names, paths->items[i])},
            .path = paths->items[i],
            .fd = -1,
            .end_offset = INT64_MAX,
        };
        if (open_file(&file))
            choose_start(&file, activity);
        else if (!file.log.ended)
            target_warn(target, "%s does not exist; it is followed if it appears", file.path);
        vec_push(&tail->files, file);
    }
    loop_arm(target->context->loop, &tail->timer, 0);
    return tail;
}

static bool all_stayed_silent(const struct log_tail *tail) {
    vec_each(file, &tail->files) {
        if (file->log.file)
            return false;
        if (file->fd >= 0 && lseek(file->fd, 0, SEEK_END) != file->initial_size)
            return false;
    }
    return true;
}

void log_tail_stop(struct log_tail *tail) {
    if (!tail->activity->is_down && disk_silence_means_down(tail->target) && all_stayed_silent(tail)) {
        tail->activity->is_down = true;
        vec_each(file, &tail->files)
            if (file->fd >= 0)
                choose_start(file, tail->activity);
    }
    vec_each(file, &tail->files) {
        struct stat status;
        AUTO_CLOSE int path_fd = safe_open_path((struct safe_open_options){0}, file->path, &status);
        if (path_fd >= 0)
            file->end_offset = status.st_size;
    }
    loop_arm(tail->target->context->loop, &tail->timer, 0);
}

bool log_tail_is_busy(const struct log_tail *tail) {
    return tail->timer.armed;
}

static void report_incomplete(struct tailed_file *file) {
    if (file->log.ended)
        return;
    if (file->fd < 0)
        fail(file, "there is no such file");
    else if (file->is_behind)
        fail(file, "the run ended before all of it was read");
    else if (!file->log.file)
        target_absent(file->log.target, CAPTURE_LOGS, file->log.name, "no line was added to %s", file->path);
}

void log_tail_close(struct log_tail *tail) {
    loop_disarm(tail->target->context->loop, &tail->timer);
    vec_each(file, &tail->files) {
        report_incomplete(file);
        if (file->fd >= 0)
            close(file->fd);
        log_history_free(file->history);
        disk_log_close(&file->log);
    }
    vec_free(&tail->files);
    free(tail);
}
