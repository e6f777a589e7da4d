/* --include: files, folders and archives that are on disk already. A first pass copies them during the run. A last
 * pass, after the run has stopped, copies what is new or has changed. Only the last pass reports failures. */
#include <errno.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/fixed_limits.h"
#include "base/units.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "rewrite/recompress.h"
#include "sources/disk/disk.h"

/* The bundle's copy of one file. */
struct included_file {
    bool kept;
    uint64_t size;         /* as stored on disk or in its archive */
    uint64_t content_size; /* decompressed */
    int64_t modified;      /* 0: the last pass copies it again in any case */
};

struct included_files {
    struct target *target;
    char *spool_path;       /* resolved; it may lie inside a folder that is included */
    struct interner *names; /* in the bundle; their ids index `copies` */
    VEC(struct included_file) copies;
    struct timer pass_timer;
    bool is_copying, is_last_pass, is_finished;

    /* For the current pass. */
    struct interner *used_names;
    uint64_t disk_budget;

    /* For the current --include. */
    uint64_t path_budget;
    size_t parent_length; /* of its folder, which the names in the bundle leave out */
};

static bool applies(const struct target *target) {
    return target->owns_local_files && target->context->options->includes.count;
}

static void include_describe(const struct target *target, struct dry_run_plan *plan) {
    if (!applies(target))
        return;
    const struct string_list *paths = &target->context->options->includes;
    for (size_t i = 0; i < paths->count; i++) {
        AUTO_FREE char *action = xasprintf("copy %s", paths->items[i]);
        plan->add(plan, action, "included/", "at the start, and what has changed at the end");
    }
}

/* Opens a file or a folder with O_PATH. `*path_fd` may be set even on failure. */
static struct error *open_path(const char *path, int *path_fd) {
    struct stat status;
    *path_fd = safe_open_path((struct safe_open_options){0}, path, &status);
    if (*path_fd < 0)
        return error_new("--include %s: %s", path, safe_open_strerror(errno));
    AUTO_FREE char *pinned_path = safe_open_fd_path(*path_fd, path);
    if (access(pinned_path, R_OK) != 0)
        return error_from_errno(errno, "--include %s", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return error_new("--include %s: it is neither a file nor a folder", path);
    return NULL;
}

static void on_walk_error(void *context, const char *path, const char *message) {
    struct included_files *include = context;
    if (include->is_last_pass)
        target_fail(include->target, CAPTURE_NONE, NULL, "%s: %s", path, message);
}

/* A walk can't be suspended, so it runs the event loop itself after each chunk. Returns false once the run is over. */
static bool yield_to_loop(const struct included_files *include) {
    const struct run_context *ctx = include->target->context;
    loop_poll(ctx->loop);
    return ctx->phase != RUN_OVER;
}

static void spend_budget(struct included_files *include, uint64_t size) {
    include->path_budget -= MIN(size, include->path_budget);
    include->disk_budget -= MIN(size, include->disk_budget);
}

/* Returns false if the copy was abandoned, for lack of space or time. spool_keep reports a write error. */
static bool copy_content(struct included_files *include, const struct walk_file *found, struct stream *content,
                         struct spool_file *out) {
    for (struct bytes chunk = stream_chunk(content); chunk.length; chunk = stream_chunk(content)) {
        if (!spool_write(out, chunk))
            break;
        if (stream_offset(found->content) > MIN(include->path_budget, include->disk_budget))
            return false;
        if (!yield_to_loop(include))
            return false;
    }
    return true;
}

/* Modification times are in whole seconds, so a file that is this new can change again and keep its time. */
static bool may_still_change(const struct walk_file *found) {
    return found->modified >= timestamp_now() - 2 * SECOND;
}

/* Returns false if the walk should end. */
static bool copy_file(struct included_files *include, const struct walk_file *found, const char *name,
                      struct included_file *copy) {
    struct target *target = include->target;
    bool is_recent = may_still_change(found);
    AUTO(stream) recompressed = recompress_stream(found);
    struct stream *content = recompressed ? recompressed : found->content;
    /* A partial copy is better than none, but must not replace a complete one. */
    bool keep_partial = include->is_last_pass && !copy->kept;
    struct spool_file *out = target_create_file(target, name, "included", keep_partial ? SPOOL_GROWING : SPOOL_WHOLE);
    if (found->modified)
        spool_label(out)->start = found->modified;
    if (!copy_content(include, found, content, out)) {
        spool_discard(out);
        if (include->is_last_pass && target->context->phase != RUN_OVER)
            target_fail(target, CAPTURE_NONE, name,
                        "%s and what follows it are left out: one --include takes %s at most", found->path,
                        units_size(MAX_COPIED_BYTES).text);
        return false;
    }
    spend_budget(include, stream_offset(found->content));
    AUTO(error) write_err = spool_keep(out);
    AUTO(error) read_err = stream_error(content);
    const struct error *err = read_err ? read_err : write_err;
    if (!write_err)
        copy->kept = true;
    copy->size = found->size;
    copy->content_size = stream_offset(found->content);
    copy->modified = err || is_recent ? 0 : found->modified;
    if (err && include->is_last_pass)
        target_fail(target, CAPTURE_NONE, name, "%s: %s", found->path, error_message(err));
    return true;
}

static bool is_in_spool(const struct included_files *include, const char *path) {
    struct bytes rest = bytes_of(path);
    return include->spool_path && bytes_consume(&rest, include->spool_path) && bytes_starts_with(rest, "/");
}

static bool on_file(void *context, const struct walk_file *found) {
    struct included_files *include = context;
    if (is_in_spool(include, found->path))
        return true;
    AUTO_FREE char *stored_path = recompress_name(found);
    struct bytes relative = bytes_skip(bytes_of(stored_path), include->parent_length);
    AUTO_FREE char *name = disk_unique_name(include->target, include->used_names, "included", relative, "");
    struct included_file *copy = vec_at(&include->copies, interner_add(include->names, bytes_of(name)));
    bool is_unchanged = copy->modified && copy->modified == found->modified && copy->size == found->size;
    if (!found->content) {
        if (include->is_last_pass)
            target_absent(include->target, CAPTURE_NONE, name, "%s", found->skip_reason);
    } else if (is_unchanged) {
        spend_budget(include, copy->content_size);
    } else if (!copy_file(include, found, name, copy)) {
        return false;
    }
    return yield_to_loop(include);
}

static struct error *copy_path(struct included_files *include, const char *given_path) {
    AUTO_FREE char *resolved = realpath(given_path, NULL);
    const char *path = resolved ? resolved : given_path;
    include->parent_length = strlen(path) - bytes_base_name(bytes_of(path)).length;
    include->path_budget = MAX_COPIED_BYTES;
    AUTO_CLOSE int path_fd = -1;
    struct error *err = open_path(given_path, &path_fd);
    if (err)
        return err;
    AUTO_FREE char *pinned_path = safe_open_fd_path(path_fd, path);
    struct walk_options walk = {
        .visit = on_file,
        .damage = on_walk_error,
        .context = include,
        .full_paths = true,
        .open_path = pinned_path,
    };
    return walk_input(&walk, path);
}

/* These files can be fetched again later, unlike the run's own evidence. So the first pass leaves half of the free
 * space to that. Each byte takes space twice: in the spool, and in the archive. */
static uint64_t disk_budget(const struct included_files *include) {
    struct statvfs disk;
    if (include->is_last_pass || statvfs(target_spool_path(include->target), &disk) != 0 || !disk.f_blocks)
        return UINT64_MAX;
    return disk.f_bavail * disk.f_frsize / 4;
}

static void copy_all(void *context) {
    struct included_files *include = context;
    struct target *target = include->target;
    const struct run_context *ctx = target->context;
    AUTO(interner) used_names = interner_new();
    include->used_names = used_names;
    include->is_last_pass = ctx->phase != RUN_COLLECTING;
    include->disk_budget = disk_budget(include);
    include->is_copying = true;
    for (size_t i = 0; i < ctx->options->includes.count && ctx->phase != RUN_OVER; i++) {
        AUTO(error) err = copy_path(include, ctx->options->includes.items[i]);
        if (include->is_last_pass)
            target_check(target, CAPTURE_NONE, NULL, TAKE(err));
        else if (err)
            target_warn(target, "%s; it is tried again at the end", error_message(err));
    }
    include->is_copying = false;
    include->is_finished = include->is_last_pass && ctx->phase != RUN_OVER;
    bool stopped_meanwhile = !include->is_last_pass && ctx->phase == RUN_STOPPING;
    if (stopped_meanwhile)
        loop_arm(ctx->loop, &include->pass_timer, 0);
}

static void *include_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct included_files *include = xmalloc(sizeof *include);
    *include = (struct included_files){
        .target = target,
        .spool_path = realpath(target_spool_path(target), NULL),
        .names = interner_new(),
        .pass_timer = {.fire = copy_all, .context = include},
    };
    loop_arm(target->context->loop, &include->pass_timer, 0);
    return include;
}

static void include_stop(void *state) {
    struct included_files *include = state;
    if (!include->is_copying)
        loop_arm(include->target->context->loop, &include->pass_timer, 0);
}

static bool include_busy(const void *state) {
    const struct included_files *include = state;
    return !include->is_finished;
}

static void include_close(void *state) {
    struct included_files *include = state;
    if (!include->is_finished)
        target_fail(include->target, CAPTURE_NONE, NULL,
                    "--include was still being copied when the run ended, so files may be missing or out of date; "
                    "include less, or choose a longer --duration");
    loop_disarm(include->target->context->loop, &include->pass_timer);
    interner_free(include->names);
    vec_free(&include->copies);
    free(include->spool_path);
    free(include);
}

const struct source included_files_source = {
    .describe = include_describe,
    .open = include_open,
    .stop = include_stop,
    .busy = include_busy,
    .close = include_close,
};
