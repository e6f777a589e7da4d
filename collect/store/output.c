#include "store/output.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "archive/pack.h"
#include "base/timestamp.h"
#include "os/fd.h"
#include "paths/safe_dir.h"
#include "paths/safe_open.h"

/* Under a name such as /dev/stdout too: the path must not be printed after the bundle, nor that link be replaced. */
bool output_is_stdout(const struct bundle_output *output) {
    struct stat named, standard;
    return strcmp(output->path, "-") == 0 || (stat(output->path, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
                                              named.st_dev == standard.st_dev && named.st_ino == standard.st_ino);
}

bool output_is_stream(const struct bundle_output *output) {
    struct stat status;
    if (output_is_stdout(output))
        return true;
    return stat(output->path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

static bool exists(const char *path) {
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Even --force removes no folder but one of ours, which starts its manifest so. */
static bool is_our_folder(const char *path) {
    AUTO_FREE char *manifest = xasprintf("%s/manifest.json", path);
    AUTO_CLOSE int file = safe_open_file((struct safe_open_options){.no_follow = true}, manifest);
    char start[128];
    ssize_t length = read(file, start, sizeof start);
    return length > 0 && bytes_contains((struct bytes){start, (size_t)length}, "\"cprof-debug\"");
}

static struct error *check_place(const char *path, bool for_folder, bool force) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    if (S_ISDIR(status.st_mode) ? !for_folder || !is_our_folder(path) : for_folder)
        return error_new("%s is in the way, and is %s; choose another --output", path,
                         for_folder ? "no bundle's folder" : "a folder");
    return force ? NULL : error_new("%s exists already; choose another --output, or pass --force to replace it", path);
}

static bool is_foreign_stream(const struct bundle_output *output) {
    return strcmp(output->path, "-") != 0 && output_is_stream(output) && !safe_open_pipe_is_allowed(output->path);
}

struct error *output_check_path(const struct bundle_output *output) {
    if (is_foreign_stream(output))
        return error_new("%s: %s", output->path, safe_open_strerror(errno));
    if (output_is_stream(output) && output->as_folder)
        return error_new("a folder can't be streamed; leave out --archive=false, or name a folder with --output");
    if (output_is_stdout(output) && isatty(STDOUT_FILENO))
        return error_new("a bundle is not written to a terminal; redirect it, or name a file with --output");
    if (output_is_stream(output))
        return NULL;
    AUTO_FREE char *partial = xasprintf("%s.partial", output->path);
    struct error *err = check_place(output->path, output->as_folder, output->force);
    if (!err && !output->force && is_our_folder(partial))
        return error_new("%s holds what an unfinished run has collected, and cprof-triage reads it; "
                         "choose another --output, or pass --force to delete it",
                         partial);
    return err ? err : check_place(partial, true, output->force);
}

static void close_held(void *descriptor) {
    close(*(int *)descriptor);
}

/* Keeps it open as long as the arena lasts, and gives a path to it. */
static const char *hold(struct arena *arena, int descriptor, const char *name) {
    int *held = arena_one(arena, int);
    *held = descriptor;
    arena_defer(arena, close_held, held);
    AUTO_FREE char *place = safe_open_fd_path(descriptor, name);
    return arena_copy(arena, bytes_of(place));
}

/* Where locks don't work, it counts as taken. */
static bool lock_folder(int folder) {
    return flock(folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static char *in_parent(const struct bundle_output *output, const char *path) {
    return xasprintf("%s/%s", output->parent_place, bytes_base_name(bytes_of(path)).data);
}

static struct error *hold_parent(struct bundle_output *output, struct arena *arena) {
    struct bytes path = bytes_of(output->spool_folder);
    AUTO_FREE char *name = xasprintf("%.*s.", (int)(path.length - bytes_base_name(path).length), path.data);
    int parent = safe_open_path((struct safe_open_options){0}, name, &(struct stat){0});
    if (parent < 0)
        return error_new("%s", safe_open_strerror(errno));
    output->parent_place = hold(arena, parent, name);
    return NULL;
}

/* A name that ends in XXXXXX is made unique, in `name` too. */
static struct error *make_spool(struct bundle_output *output, struct arena *arena, char *name, bool unique) {
    AUTO_FREE char *place = in_parent(output, name);
    if (unique ? !mkdtemp(place) : mkdir(place, 0700) != 0)
        return error_new("%s", strerror(errno));
    struct bytes made = bytes_base_name(bytes_of(place));
    memcpy(name + strlen(name) - made.length, made.data, made.length);
    AUTO_CLOSE int spool = safe_dir_open(place);
    if (!safe_dir_is_new(spool))
        return error_new("someone else has replaced it");
    lock_folder(spool);
    output->spool = fd_take(&spool);
    output->spool_place = hold(arena, output->spool, name);
    return NULL;
}

/* False if another run is writing it. */
static bool clear_way(const struct bundle_output *output) {
    AUTO_FREE char *place = in_parent(output, output->spool_folder);
    AUTO_CLOSE int old = safe_dir_open(place);
    if (old >= 0 && !lock_folder(old))
        return false;
    if (output->force && is_our_folder(place))
        safe_dir_remove(place);
    return true;
}

struct error *output_open(struct bundle_output *output, struct arena *arena) {
    bool is_stream = output_is_stream(output);
    const char *temporary = getenv("TMPDIR");
    char *name = is_stream ? arena_printf(arena, "%s/cprof-debug-XXXXXX", temporary && *temporary ? temporary : "/tmp")
                           : arena_printf(arena, "%s.partial", output->path);
    output->spool_folder = name;
    AUTO(error) err = hold_parent(output, arena);
    if (!err && !is_stream && !clear_way(output))
        return error_new("another run is writing %s; choose another --output", name);
    if (!err && !(err = make_spool(output, arena, name, is_stream)))
        return NULL;
    return error_new("%s can't be made (%s); %s", name, error_message(err),
                     is_stream ? "set TMPDIR" : "choose another --output");
}

static char *print_manifest(const cJSON *manifest) {
    AUTO_FREE char *json = alloc_check(cJSON_Print(manifest));
    return xasprintf("%s\n", json);
}

static struct error *pack_file(const struct bundle_output *output, struct pack *pack, const cJSON *entry) {
    AUTO_FREE char *path = xasprintf("%s/%s", output->spool_place, json_text(entry, "path"));
    AUTO(stream) content = NULL;
    struct error *err = stream_open(path, &content);
    return err ? err : pack_add(pack, json_text(entry, "path"), content, (uint64_t)json_number(entry, "size"));
}

static struct pack *start_pack(int descriptor, int64_t start) {
    AUTO_FREE char *top = xasprintf("cprof-debug-%s", timestamp_format(start, TIMESTAMP_FOLDER).text);
    return pack_new(descriptor, top, start);
}

static struct error *fill_pack(const struct bundle_output *output, const cJSON *manifest, struct pack *pack) {
    AUTO_FREE char *text = print_manifest(manifest);
    AUTO(stream) content = stream_from_bytes(bytes_of(text));
    struct error *err = pack_add(pack, "manifest.json", content, strlen(text));
    const cJSON *files = json_at(manifest, "files");
    for (const cJSON *entry = files ? files->child : NULL; entry && !err; entry = entry->next)
        err = pack_file(output, pack, entry);
    return err ? err : pack_finish(pack);
}

static struct error *pack_all(const struct bundle_output *output, const cJSON *manifest, int64_t start,
                              int descriptor) {
    AUTO(pack) pack = start_pack(descriptor, start);
    return fill_pack(output, manifest, pack);
}

uint64_t output_measure(const struct bundle_output *output, const cJSON *manifest, int64_t start) {
    AUTO(pack) pack = start_pack(-1, start);
    error_free(fill_pack(output, manifest, pack));
    return pack_size(pack);
}

uint64_t output_measure_file(const struct bundle_output *output, const cJSON *entry) {
    AUTO(pack) pack = start_pack(-1, 0);
    AUTO(error) err = pack_file(output, pack, entry);
    err = err ? err : pack_finish(pack);
    return pack_size(pack);
}

/* It takes `descriptor` over, which may be -1. */
static struct error *pack_into(const struct bundle_output *output, const cJSON *manifest, int64_t start,
                               int descriptor) {
    if (descriptor < 0)
        return error_new("the archive can't be written: %s", safe_open_strerror(errno));
    struct error *err = pack_all(output, manifest, start, descriptor);
    if (close(descriptor) != 0 && !err)
        err = error_from_errno(errno, "the archive can't be written");
    return err;
}

static struct error *move_into_place(const struct bundle_output *output, const char *from) {
    AUTO_FREE char *place = in_parent(output, output->path);
    if (!output->force && exists(place))
        return error_new("it was made by someone else during the run");
    if (output->as_folder && is_our_folder(place))
        safe_dir_remove(place);
    return rename(from, place) == 0 ? NULL : error_from_errno(errno, "it can't be put in place");
}

static struct error *move_spool(const struct bundle_output *output) {
    AUTO_FREE char *place = in_parent(output, output->spool_folder);
    struct stat named, held;
    if (lstat(place, &named) != 0 || fstat(output->spool, &held) != 0 || named.st_ino != held.st_ino)
        return error_new("someone else has moved %s during the run", output->spool_folder);
    return move_into_place(output, place);
}

static struct error *write_archive(const struct bundle_output *output, const cJSON *manifest, int64_t start) {
    if (output_is_stdout(output) && !is_foreign_stream(output))
        return pack_all(output, manifest, start, STDOUT_FILENO);
    if (output_is_stream(output))
        return pack_into(output, manifest, start, safe_open_pipe(output->path));
    AUTO_FREE char *draft = xasprintf("%s/archive.part", output->spool_place);
    struct error *err = pack_into(output, manifest, start, open(draft, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (err || (err = move_into_place(output, draft)))
        unlink(draft);
    return err;
}

struct error *output_write_bundle(const struct bundle_output *output, const cJSON *manifest, int64_t start) {
    struct error *err = output->as_folder ? output_salvage(output, manifest) : write_archive(output, manifest, start);
    if (!err && output->as_folder)
        err = move_spool(output);
    else if (!err)
        output_abandon(output);
    return error_wrap(err, "%s", output_is_stdout(output) ? "standard output" : output->path);
}

struct error *output_salvage(const struct bundle_output *output, const cJSON *manifest) {
    AUTO_FREE char *path = xasprintf("%s/manifest.json", output->spool_place);
    AUTO_FREE char *draft = xasprintf("%s.part", path);
    AUTO_FREE char *text = print_manifest(manifest);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool written = descriptor >= 0 && fd_write(descriptor, bytes_of(text)) == strlen(text);
    struct error *err =
        written && rename(draft, path) == 0 ? NULL : error_from_errno(errno, "%s/manifest.json", output->spool_folder);
    if (descriptor >= 0)
        close(descriptor);
    unlink(draft);
    return err;
}

void output_abandon(const struct bundle_output *output) {
    AUTO_FREE char *place = in_parent(output, output->spool_folder);
    safe_dir_clear(output->spool);
    rmdir(place);
}
