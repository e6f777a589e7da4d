/* --log-file: follows files by name, as `tail -F` does. They are polled, which works on every filesystem. */
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "base/units.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "sources/disk/disk.h"
#include "sources/disk/log_history.h"

#define PERIOD (200 * MILLISECOND)
enum { STEP = 64 << 10, STEPS_A_TURN = 4, MARK = 64, MIN_DOWN_BYTES = 1 << 20 };

struct tailed_file {
    struct disk_log log;
    const char *path;
    struct log_history *past; /* until it has been read */
    int descriptor;           /* -1 until the file is there */
    off_t offset, first_size;
    char mark[MARK]; /* the bytes before the offset, which are others once the file has been emptied and refilled */
    size_t mark_length;
    off_t last_offset; /* where to end, once the time is up */
    bool behind;
};

struct log_tail {
    struct target *target;
    VEC(struct tailed_file) files;
    struct timer timer;
};

static bool applies(const struct target *target) {
    return target->context->options->log_files.count && target_wants(target, CAPTURE_LOGS) && target->owns_local_files;
}

static char *name_of(const struct target *target, struct interner *taken, const char *path) {
    struct bytes name = bytes_base_name(bytes_of(path));
    name.length -= bytes_ends_with(name, ".log") ? strlen(".log") : 0;
    return disk_name(target, taken, "logs", name.length ? name : bytes_of("log"), ".log");
}

static void tail_describe(const struct target *target, struct dry_run_plan *plan) {
    const struct options *options = target->context->options;
    AUTO(interner) taken = interner_new();
    for (size_t i = 0; applies(target) && i < options->log_files.count; i++) {
        AUTO_FREE char *action = xasprintf("follow %s", options->log_files.items[i]);
        AUTO_FREE char *name = name_of(target, taken, options->log_files.items[i]);
        plan->add(plan, action, name, options->since ? "from --since on, with its rotated files" : "the whole run");
    }
}

static void move_to(struct tailed_file *tail, off_t offset) {
    off_t from = MAX(offset - MARK, 0);
    ssize_t length = pread(tail->descriptor, tail->mark, (size_t)(offset - from), from);
    tail->mark_length = (size_t)MAX(length, 0);
    tail->offset = offset;
}

static void give_up(struct tailed_file *tail, const char *reason) {
    target_fail(tail->log.target, CAPTURE_LOGS, tail->log.name, "%s: %s", tail->path, reason);
    tail->log.ended = true;
}

/* Takes the file that now has the name, from its start. Reading a pipe would take lines away from their reader. */
static bool open_file(struct tailed_file *tail) {
    int descriptor = safe_open_file((struct safe_open_options){0}, tail->path);
    if (descriptor < 0) {
        if (errno == SAFE_OPEN_NOT_REGULAR)
            give_up(tail, "it is not a regular file; name the file that the log is written to, or use --unit");
        else if (errno != ENOENT)
            give_up(tail,
                    errno == EACCES ? "permission denied; run as a user who may read it" : safe_open_strerror(errno));
        return false;
    }
    if (tail->descriptor >= 0)
        close(tail->descriptor);
    tail->descriptor = descriptor;
    disk_log_break(&tail->log);
    move_to(tail, 0);
    return true;
}

/* A service that is down writes no more, so what counts is the time before its last line. */
static int64_t start_before_last_write(struct tailed_file *tail) {
    struct target *target = tail->log.target;
    struct stat status;
    int64_t last_write = target->context->schedule.start_date;
    if (fstat(tail->descriptor, &status) == 0 && status.st_mtime > 0 && status.st_mtime < last_write / SECOND)
        last_write = status.st_mtime * SECOND;
    target->last_logged = MAX(target->last_logged, last_write);
    tail->log.start = MAX(last_write - DISK_DOWN_LOOKBACK, 1);
    return tail->log.start;
}

static void find_start(struct tailed_file *tail) {
    const struct run_context *ctx = tail->log.target->context;
    off_t size = MAX(lseek(tail->descriptor, 0, SEEK_END), 0);
    tail->first_size = size;
    if (!ctx->options->since && !tail->log.target->is_down) {
        move_to(tail, log_history_line_start(tail->descriptor, size));
        return;
    }
    int64_t since =
        ctx->options->since ? ctx->schedule.start_date - ctx->options->since : start_before_last_write(tail);
    off_t start = log_history_find(tail->descriptor, since), earliest = size - (off_t)MAX_PAST_LOG_BYTES;
    /* The file's time may be that of a copy, and not of its last line. */
    if (!ctx->options->since)
        start = MIN(start, MAX(size - MIN_DOWN_BYTES, 0));
    if (start < earliest)
        target_note(tail->log.target, CAPTURE_LOGS, "%s: only the last %s before the run were taken", tail->path,
                    units_size(MAX_PAST_LOG_BYTES).text);
    else
        tail->past = log_history_open(tail->path, tail->descriptor, since, (uint64_t)(start - earliest));
    move_to(tail, log_history_line_start(tail->descriptor, MAX(start, earliest)));
}

static void read_past(struct tailed_file *tail) {
    struct bytes lines;
    if (log_history_next(tail->past, &lines)) {
        disk_log_write(&tail->log, lines);
        return;
    }
    if (log_history_gap(tail->past))
        target_note(tail->log.target, CAPTURE_LOGS, "older lines are missing: %s", log_history_gap(tail->past));
    log_history_free(TAKE(tail->past));
}

static void check_truncation(struct tailed_file *tail) {
    char now[MARK];
    ssize_t length = pread(tail->descriptor, now, tail->mark_length, tail->offset - (off_t)tail->mark_length);
    if (length < 0 || bytes_equal((struct bytes){now, (size_t)length}, (struct bytes){tail->mark, tail->mark_length}))
        return;
    target_note(tail->log.target, CAPTURE_LOGS, "%s was emptied; the lines just before that may be missing",
                tail->path);
    disk_log_break(&tail->log);
    move_to(tail, 0);
}

/* The writer keeps to the old file until it is told to reopen, so the new one counts only once it holds something. */
static bool is_replaced(const struct tailed_file *tail) {
    struct stat named, held;
    AUTO_CLOSE int place = safe_open_path((struct safe_open_options){0}, tail->path, &named);
    if (place < 0)
        return errno == SAFE_OPEN_UNTRUSTED_LINK;
    return fstat(tail->descriptor, &held) == 0 && named.st_size > 0 &&
           (named.st_ino != held.st_ino || named.st_dev != held.st_dev);
}

/* Returns whether there may be more at once. */
static bool read_step(struct tailed_file *tail) {
    if (tail->log.ended || (tail->descriptor < 0 && !open_file(tail)))
        return false;
    if (tail->past) {
        read_past(tail);
        return true;
    }
    bool replaced = is_replaced(tail);
    check_truncation(tail);
    /* A writer that does not append leaves a hole of NULs in a file that was emptied under it. */
    off_t from = MAX(tail->offset, tail->log.mid_line ? 0 : lseek(tail->descriptor, tail->offset, SEEK_DATA));
    char room[STEP];
    ssize_t length = pread(tail->descriptor, room, sizeof room, from);
    if (length < 0)
        give_up(tail, strerror(errno));
    if (length <= 0)
        return length == 0 && replaced && open_file(tail);
    struct bytes chunk = {room, (size_t)length};
    if (bytes_equal(bytes_prefix(chunk, 2), (struct bytes){"\0\0", 2}) || from > tail->offset) {
        while (chunk.length && chunk.data[0] == '\0')
            chunk = bytes_skip(chunk, 1);
    }
    disk_log_write(&tail->log, chunk);
    move_to(tail, from + length);
    return replaced || tail->offset < tail->last_offset;
}

static void on_timer(void *state) {
    struct log_tail *tails = state;
    const struct run_context *ctx = tails->target->context;
    bool behind = false;
    vec_each(tail, &tails->files) {
        tail->behind = true;
        for (int step = 0; step < STEPS_A_TURN && tail->behind; step++)
            tail->behind = read_step(tail);
        behind |= tail->behind;
    }
    if (behind || ctx->phase == RUN_COLLECTING)
        loop_arm(ctx->loop, &tails->timer, loop_now() + (behind ? 0 : PERIOD));
}

static void *tail_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct log_tail *tails = xcalloc(1, sizeof *tails);
    tails->target = target;
    tails->timer = (struct timer){.fire = on_timer, .context = tails};
    AUTO(interner) taken = interner_new();
    const struct string_list *paths = &target->context->options->log_files;
    for (size_t i = 0; i < paths->count; i++) {
        struct tailed_file tail = {.log = {.target = target, .name = name_of(target, taken, paths->items[i])},
                                   .path = paths->items[i],
                                   .descriptor = -1,
                                   .last_offset = INT64_MAX};
        if (open_file(&tail))
            find_start(&tail);
        else if (!tail.log.ended)
            target_warn(target, "%s does not exist; it is followed if it appears", tail.path);
        vec_push(&tails->files, tail);
    }
    loop_arm(target->context->loop, &tails->timer, 0);
    return tails;
}

static void reach_back_if_silent(struct log_tail *tails) {
    if (tails->target->is_down || !disk_is_only_sign(tails->target))
        return;
    vec_each(tail, &tails->files)
        if (tail->log.file || (tail->descriptor >= 0 && lseek(tail->descriptor, 0, SEEK_END) != tail->first_size))
            return;
    tails->target->is_down = true;
    vec_each(tail, &tails->files)
        if (tail->descriptor >= 0)
            find_start(tail);
}

static void tail_stop(void *state) {
    struct log_tail *tails = state;
    reach_back_if_silent(tails);
    vec_each(tail, &tails->files) {
        struct stat status;
        AUTO_CLOSE int place = safe_open_path((struct safe_open_options){0}, tail->path, &status);
        if (place >= 0)
            tail->last_offset = status.st_size;
    }
    loop_arm(tails->target->context->loop, &tails->timer, 0);
}

static bool tail_busy(const void *state) {
    return ((const struct log_tail *)state)->timer.armed;
}

static void tail_close(void *state) {
    struct log_tail *tails = state;
    loop_disarm(tails->target->context->loop, &tails->timer);
    vec_each(tail, &tails->files) {
        if (!tail->log.ended && tail->descriptor < 0)
            give_up(tail, "there is no such file");
        else if (!tail->log.ended && tail->behind)
            give_up(tail, "the run ended before all of it was read");
        else if (!tail->log.ended && !tail->log.file)
            target_absent(tails->target, CAPTURE_LOGS, tail->log.name, "no line was added to %s", tail->path);
        if (tail->descriptor >= 0)
            close(tail->descriptor);
        log_history_free(tail->past);
        disk_log_close(&tail->log);
    }
    vec_free(&tails->files);
    free(tails);
}

const struct source tail_source = {
    .describe = tail_describe, .open = tail_open, .stop = tail_stop, .busy = tail_busy, .close = tail_close};
