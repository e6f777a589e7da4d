/* --include: files, folders and archives that are on disk already. A first pass copies them while the run goes on.
 * A last pass, when it stops, takes what is new or has changed, and alone reports what can't be taken. */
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

/* What the bundle has of one file. */
struct included_file {
    bool kept;
    uint64_t size, length; /* as stored, and inflated */
    int64_t modified;      /* 0: it may have changed with no sign of that */
};

struct included_files {
    struct target *target;
    char *spool;            /* its real path: it may lie inside what is included */
    struct interner *names; /* in the bundle */
    VEC(struct included_file) copies;
    struct timer next;
    bool copying, is_last, finished;

    /* Of the pass, and of the --include, that is under way. */
    struct interner *taken;
    uint64_t disk_room, room;
    size_t parent_length;
};

static bool applies(const struct target *target) {
    return target->context->options->includes.count && target->owns_local_files;
}

static void include_describe(const struct target *target, struct dry_run_plan *plan) {
    const struct string_list *paths = &target->context->options->includes;
    for (size_t i = 0; applies(target) && i < paths->count; i++) {
        AUTO_FREE char *action = xasprintf("copy %s", paths->items[i]);
        plan->add(plan, action, "included/", "at the start, and what has changed at the end");
    }
}

/* `place` holds it as O_PATH. */
static struct error *find_path(const char *path, int *place) {
    struct stat status;
    if ((*place = safe_open_path((struct safe_open_options){0}, path, &status)) < 0)
        return error_new("--include %s: %s", path, safe_open_strerror(errno));
    AUTO_FREE char *held = safe_open_fd_path(*place, path);
    if (access(held, R_OK) != 0)
        return error_from_errno(errno, "--include %s", path);
    if (!S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode))
        return error_new("--include %s: it is neither a file nor a folder", path);
    return NULL;
}

static void on_damage(void *context, const char *path, const char *message) {
    struct included_files *inclusion = context;
    if (inclusion->is_last)
        target_fail(inclusion->target, CAPTURE_NONE, NULL, "%s: %s", path, message);
}

/* A walk can't be put aside and taken up again, so the loop is run from inside it. False once the run is over. */
static bool let_others_work(const struct included_files *inclusion) {
    const struct run_context *ctx = inclusion->target->context;
    loop_poll(ctx->loop);
    return ctx->phase != RUN_OVER;
}

static uint64_t room_left(const struct included_files *inclusion) {
    return MIN(inclusion->room, inclusion->disk_room);
}

static void use_room(struct included_files *inclusion, uint64_t length) {
    inclusion->room -= MIN(length, inclusion->room);
    inclusion->disk_room -= MIN(length, inclusion->disk_room);
}

/* False if it was given up, for want of room or of time. */
static bool pour(struct included_files *inclusion, const struct walk_file *found, struct stream *content,
                 struct spool_file *file) {
    for (struct bytes chunk; (chunk = stream_chunk(content)).length && spool_write(file, chunk);)
        if (stream_offset(found->content) > room_left(inclusion) || !let_others_work(inclusion))
            return false;
    return true;
}

/* Files are dated to the second, so one that is as new as that can change and keep its date. */
static int64_t settled_date(const struct walk_file *found) {
    return found->modified < timestamp_now() - 2 * SECOND ? found->modified : 0;
}

static bool take_copy(struct included_files *inclusion, const struct walk_file *found, const char *name,
                      struct included_file *copy) {
    struct target *target = inclusion->target;
    int64_t modified = settled_date(found);
    AUTO(stream) packed = recompress_stream(found);
    struct stream *content = packed ? packed : found->content;
    bool any_part_helps = inclusion->is_last && !copy->kept;
    struct spool_file *file =
        target_create_file(target, name, "included", any_part_helps ? SPOOL_GROWING : SPOOL_WHOLE);
    if (found->modified)
        spool_label(file)->start = found->modified;
    if (!pour(inclusion, found, content, file)) {
        spool_discard(file);
        if (inclusion->is_last && target->context->phase != RUN_OVER)
            target_fail(target, CAPTURE_NONE, name,
                        "%s and what follows it are left out: one --include takes %s at most", found->path,
                        units_size(MAX_COPIED_BYTES).text);
        return false;
    }
    use_room(inclusion, stream_offset(found->content));
    AUTO(error) unkept = spool_keep(file);
    AUTO(error) unread = stream_error(content);
    *copy = (struct included_file){copy->kept || !unkept, found->size, stream_offset(found->content),
                                   unread || unkept ? 0 : modified};
    if ((unread || unkept) && inclusion->is_last)
        target_fail(target, CAPTURE_NONE, name, "%s: %s", found->path, error_message(unread ? unread : unkept));
    return true;
}

static bool on_file(void *context, const struct walk_file *found) {
    struct included_files *inclusion = context;
    struct bytes in_spool = bytes_of(found->path);
    if (inclusion->spool && bytes_consume(&in_spool, inclusion->spool) && bytes_starts_with(in_spool, "/"))
        return true;
    AUTO_FREE char *stored = recompress_name(found);
    struct bytes relative = bytes_skip(bytes_of(stored), inclusion->parent_length);
    AUTO_FREE char *name = disk_name(inclusion->target, inclusion->taken, "included", relative, "");
    struct included_file *copy = vec_at(&inclusion->copies, interner_add(inclusion->names, bytes_of(name)));
    if (!found->content) {
        if (inclusion->is_last)
            target_absent(inclusion->target, CAPTURE_NONE, name, "%s", found->skip_reason);
    } else if (copy->modified && copy->modified == found->modified && copy->size == found->size) {
        use_room(inclusion, copy->length);
    } else if (!take_copy(inclusion, found, name, copy)) {
        return false;
    }
    return let_others_work(inclusion);
}

static void copy_path(struct included_files *inclusion, const char *given) {
    AUTO_FREE char *real = realpath(given, NULL);
    const char *path = real ? real : given;
    inclusion->parent_length = strlen(path) - bytes_base_name(bytes_of(path)).length;
    inclusion->room = MAX_COPIED_BYTES;
    AUTO_CLOSE int place = -1;
    AUTO(error) err = find_path(given, &place);
    AUTO_FREE char *held = safe_open_fd_path(place, path);
    struct walk_options walk = {
        .visit = on_file, .damage = on_damage, .context = inclusion, .full_paths = true, .open_path = held};
    if (!err && !(err = walk_input(&walk, path)))
        return;
    if (inclusion->is_last)
        target_check(inclusion->target, CAPTURE_NONE, NULL, TAKE(err));
    else
        target_warn(inclusion->target, "%s; it is tried again at the end", error_message(err));
}

/* These files can be had again, unlike the run's own evidence, so that keeps half of the disk until the end. Each byte
 * takes room twice: in the spool, and in the archive. */
static uint64_t disk_room_for(const struct included_files *inclusion) {
    struct statvfs disk;
    if (inclusion->is_last || statvfs(target_spool_path(inclusion->target), &disk) != 0 || !disk.f_blocks)
        return UINT64_MAX;
    return disk.f_bavail * disk.f_frsize / 4;
}

static void on_pass_due(void *state) {
    struct included_files *inclusion = state;
    const struct run_context *ctx = inclusion->target->context;
    AUTO(interner) taken = interner_new();
    inclusion->taken = taken;
    inclusion->is_last = ctx->phase != RUN_COLLECTING;
    inclusion->disk_room = disk_room_for(inclusion);
    inclusion->copying = true;
    for (size_t i = 0; i < ctx->options->includes.count && ctx->phase != RUN_OVER; i++)
        copy_path(inclusion, ctx->options->includes.items[i]);
    inclusion->copying = false;
    inclusion->finished = inclusion->is_last && ctx->phase != RUN_OVER;
    if (!inclusion->is_last && ctx->phase == RUN_STOPPING)
        loop_arm(ctx->loop, &inclusion->next, 0);
}

static void *include_open(struct target *target) {
    if (!applies(target))
        return NULL;
    struct included_files *inclusion = xmalloc(sizeof *inclusion);
    *inclusion = (struct included_files){.target = target,
                                         .spool = realpath(target_spool_path(target), NULL),
                                         .names = interner_new(),
                                         .next = {.fire = on_pass_due, .context = inclusion}};
    loop_arm(target->context->loop, &inclusion->next, 0);
    return inclusion;
}

static void include_stop(void *state) {
    struct included_files *inclusion = state;
    if (!inclusion->copying)
        loop_arm(inclusion->target->context->loop, &inclusion->next, 0);
}

static bool include_busy(const void *state) {
    return !((const struct included_files *)state)->finished;
}

static void include_close(void *state) {
    struct included_files *inclusion = state;
    if (!inclusion->finished)
        target_fail(inclusion->target, CAPTURE_NONE, NULL,
                    "--include was still being copied when the run ended, so files may be missing or out of date; "
                    "include less, or choose a longer --duration");
    loop_disarm(inclusion->target->context->loop, &inclusion->next);
    interner_free(inclusion->names);
    vec_free(&inclusion->copies);
    free(inclusion->spool);
    free(inclusion);
}

const struct source included_files_source = {.describe = include_describe,
                                             .open = include_open,
                                             .stop = include_stop,
                                             .busy = include_busy,
                                             .close = include_close};
