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

bool output_is_stdout(const struct bundle_output *output) {
    if (strcmp(output->path, "-") == 0)
        return true;
    struct stat named, standard;
    if (stat(output->path, &named) != 0 || fstat(STDOUT_FILENO, &standard) != 0)
        return false;
    return named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
}

bool output_is_stream(const struct bundle_output *output) {
    if (output_is_stdout(output))
        return true;
    struct stat status;
    return stat(output->path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode);
}

/* Whether the folder's manifest starts like one of ours. Even --force removes no other folder. */
static bool is_bundle_folder(const char *path) {
    AUTO_FREE char *manifest = xasprintf("%s/manifest.json", path);
    AUTO_CLOSE int fd = safe_open_file((struct safe_open_options){.no_follow = true}, manifest);
    char start[128];
    ssize_t length = read(fd, start, sizeof start);
    return length > 0 && bytes_contains((struct bytes){start, (size_t)length}, "\"cprof-debug\"");
}

static struct error *check_replaceable(const char *path, bool want_folder, bool force) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return NULL;
    bool is_folder = S_ISDIR(status.st_mode);
    if (want_folder && !(is_folder && is_bundle_folder(path)))
        return error_new("%s is in the way, and is no bundle's folder; choose another --output", path);
    if (!want_folder && is_folder)
        return error_new("%s is in the way, and is a folder; choose another --output", path);
    if (!force)
        return error_new("%s exists already; choose another --output, or pass --force to replace it", path);
    return NULL;
}

/* A pipe or device that belongs to another user. It sets errno. */
static bool is_untrusted_stream(const struct bundle_output *output) {
    return strcmp(output->path, "-") != 0 && output_is_stream(output) && !safe_open_pipe_is_allowed(output->path);
}

static struct error *check_stream(const struct bundle_output *output) {
    if (is_untrusted_stream(output))
        return error_new("%s: %s", output->path, safe_open_strerror(errno));
    if (output->as_folder)
        return error_new("a folder can't be streamed; leave out --archive=false, or name a folder with --output");
    if (output_is_stdout(output) && isatty(STDOUT_FILENO))
        return error_new("a bundle is not written to a terminal; redirect it, or name a file with --output");
    return NULL;
}

struct error *output_check_path(const struct bundle_output *output) {
    if (output_is_stream(output))
        return check_stream(output);
    struct error *err = check_replaceable(output->path, output->as_folder, output->force);
    if (err)
        return err;
    AUTO_FREE char *partial = xasprintf("%s.partial", output->path);
    if (!output->force && is_bundle_folder(partial))
        return error_new("%s holds what an unfinished run has collected, and cprof-triage reads it; "
                         "choose another --output, or pass --force to delete it",
                         partial);
    return check_replaceable(partial, true, output->force);
}

static void close_deferred(void *fd) {
    close(*(int *)fd);
}

/* Keeps `fd` open as long as the arena lives, and returns a path that leads through it. */
static const char *pin_folder(struct arena *arena, int fd, const char *name) {
    int *saved_fd = arena_one(arena, int);
    *saved_fd = fd;
    arena_defer(arena, close_deferred, saved_fd);
    AUTO_FREE char *path = safe_open_fd_path(fd, name);
    return arena_copy(arena, bytes_of(path));
}

/* Returns false if another process has the lock. On a filesystem without locks, it returns true. */
static bool try_lock(int fd) {
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

/* The path of `name`'s last component in the pinned parent folder. The caller frees it. */
static char *path_in_parent(const struct bundle_output *output, const char *name) {
    return xasprintf("%s/%s", output->parent_path, bytes_base_name(bytes_of(name)).data);
}

static struct error *open_parent(struct bundle_output *output, struct arena *arena) {
    struct bytes path = bytes_of(output->spool_name);
    AUTO_FREE char *parent = xasprintf("%.*s.", (int)(path.length - bytes_base_name(path).length), path.data);
    struct stat status;
    int fd = safe_open_path((struct safe_open_options){0}, parent, &status);
    if (fd < 0)
        return error_new("%s", safe_open_strerror(errno));
    output->parent_path = pin_folder(arena, fd, parent);
    return NULL;
}

/* With `is_template`, `name` ends in XXXXXX, which is replaced as mkdtemp does. */
static struct error *create_spool_folder(struct bundle_output *output, struct arena *arena, char *name,
                                         bool is_template) {
    AUTO_FREE char *path = path_in_parent(output, name);
    bool created = false;
    if (is_template)
        created = mkdtemp(path) != NULL;
    else
        created = mkdir(path, 0700) == 0;
    if (!created)
        return error_new("%s", strerror(errno));
    struct bytes base_name = bytes_base_name(bytes_of(path));
    memcpy(name + strlen(name) - base_name.length, base_name.data, base_name.length);

    AUTO_CLOSE int fd = safe_dir_open(path);
    if (!safe_dir_is_new(fd))
        return error_new("someone else has replaced it");
    try_lock(fd);
    output->spool_fd = fd_take(&fd);
    output->spool_path = pin_folder(arena, output->spool_fd, name);
    return NULL;
}

/* With --force, removes the spool that an earlier run has left. Returns false if that run is still writing it. */
static bool remove_old_spool(const struct bundle_output *output) {
    AUTO_FREE char *path = path_in_parent(output, output->spool_name);
    AUTO_CLOSE int fd = safe_dir_open(path);
    if (fd >= 0 && !try_lock(fd))
        return false;
    if (output->force && is_bundle_folder(path))
        safe_dir_remove(path);
    return true;
}

static const char *temp_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : "/tmp";
}

struct error *output_open(struct bundle_output *output, struct arena *arena) {
    bool is_stream = output_is_stream(output);
    char *name = NULL;
    if (is_stream)
        name = arena_printf(arena, "%s/cprof-debug-XXXXXX", temp_folder());
    else
        name = arena_printf(arena, "%s.partial", output->path);
    output->spool_name = name;

    AUTO(error) err = open_parent(output, arena);
    if (!err) {
        if (!is_stream && !remove_old_spool(output))
            return error_new("another run is writing %s; choose another --output", name);
        err = create_spool_folder(output, arena, name, is_stream);
    }
    if (!err)
        return NULL;
    const char *advice = is_stream ? "set TMPDIR" : "choose another --output";
    return error_new("%s can't be made (%s); %s", name, error_message(err), advice);
}

static char *print_manifest(const cJSON *manifest_json) {
    AUTO_FREE char *text = alloc_check(cJSON_Print(manifest_json));
    return xasprintf("%s\n", text);
}

/* With an `fd` of -1, the archive is only measured. */
static struct pack *start_archive(int fd, int64_t start) {
    AUTO_FREE char *top_folder = xasprintf("cprof-debug-%s", timestamp_format(start, TIMESTAMP_FOLDER).text);
    return pack_new(fd, top_folder, start);
}

static struct error *add_file(const struct bundle_output *output, struct pack *pack, const struct manifest_file *file) {
    AUTO_FREE char *path = xasprintf("%s/%s", output->spool_path, file->path);
    AUTO(stream) content = NULL;
    struct error *err = stream_open(path, &content);
    if (err)
        return err;
    return pack_add(pack, file->path, content, file->size);
}

static struct error *add_contents(const struct bundle_output *output, struct pack *pack,
                                  const struct bundle_contents *contents) {
    AUTO_FREE char *text = print_manifest(contents->manifest_json);
    AUTO(stream) manifest = stream_from_bytes(bytes_of(text));
    struct error *err = pack_add(pack, "manifest.json", manifest, strlen(text));
    for (size_t i = 0; i < contents->file_count && !err; i++)
        err = add_file(output, pack, &contents->files[i]);
    if (err)
        return err;
    return pack_finish(pack);
}

uint64_t output_measure(const struct bundle_output *output, const struct bundle_contents *contents) {
    AUTO(pack) pack = start_archive(-1, contents->start);
    error_free(add_contents(output, pack, contents));
    return pack_size(pack);
}

uint64_t output_measure_file(const struct bundle_output *output, const struct manifest_file *file) {
    AUTO(pack) pack = start_archive(-1, 0);
    AUTO(error) err = add_file(output, pack, file);
    if (!err)
        err = pack_finish(pack);
    return pack_size(pack);
}

static struct error *write_to_fd(const struct bundle_output *output, const struct bundle_contents *contents, int fd) {
    AUTO(pack) pack = start_archive(fd, contents->start);
    return add_contents(output, pack, contents);
}

/* `fd` is the result of an open, so it may be -1. */
static struct error *write_and_close(const struct bundle_output *output, const struct bundle_contents *contents,
                                     int fd) {
    if (fd < 0)
        return error_new("the archive can't be written: %s", safe_open_strerror(errno));
    struct error *err = write_to_fd(output, contents, fd);
    if (close(fd) != 0 && !err)
        err = error_from_errno(errno, "the archive can't be written");
    return err;
}

static struct error *rename_to_output(const struct bundle_output *output, const char *from) {
    AUTO_FREE char *path = path_in_parent(output, output->path);
    struct stat status;
    if (!output->force && lstat(path, &status) == 0)
        return error_new("it was made by someone else during the run");
    if (output->as_folder && is_bundle_folder(path))
        safe_dir_remove(path);
    if (rename(from, path) != 0)
        return error_from_errno(errno, "it can't be put in place");
    return NULL;
}

static struct error *write_archive(const struct bundle_output *output, const struct bundle_contents *contents) {
    if (output_is_stdout(output) && !is_untrusted_stream(output))
        return write_to_fd(output, contents, STDOUT_FILENO);
    if (output_is_stream(output))
        return write_and_close(output, contents, safe_open_pipe(output->path));
    AUTO_FREE char *temp_path = xasprintf("%s/archive.part", output->spool_path);
    struct error *err = write_and_close(output, contents, open(temp_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    if (!err)
        err = rename_to_output(output, temp_path);
    if (err)
        unlink(temp_path);
    return err;
}

static struct error *write_folder(const struct bundle_output *output, const struct bundle_contents *contents) {
    struct error *err = output_write_manifest(output, contents->manifest_json);
    if (err)
        return err;
    AUTO_FREE char *path = path_in_parent(output, output->spool_name);
    struct stat named, pinned;
    if (lstat(path, &named) != 0 || fstat(output->spool_fd, &pinned) != 0 || named.st_ino != pinned.st_ino)
        return error_new("someone else has moved %s during the run", output->spool_name);
    return rename_to_output(output, path);
}

struct error *output_write_bundle(const struct bundle_output *output, const struct bundle_contents *contents) {
    struct error *err = NULL;
    if (output->as_folder) {
        err = write_folder(output, contents);
    } else {
        err = write_archive(output, contents);
        if (!err)
            output_abandon(output);
    }
    return error_wrap(err, "%s", output_is_stdout(output) ? "standard output" : output->path);
}

struct error *output_write_manifest(const struct bundle_output *output, const cJSON *manifest_json) {
    AUTO_FREE char *path = xasprintf("%s/manifest.json", output->spool_path);
    AUTO_FREE char *temp_path = xasprintf("%s.part", path);
    AUTO_FREE char *text = print_manifest(manifest_json);
    AUTO_CLOSE int fd = open(temp_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    bool is_written = fd >= 0 && fd_write(fd, bytes_of(text)) == strlen(text);
    if (is_written && rename(temp_path, path) == 0)
        return NULL;
    struct error *err = error_from_errno(errno, "%s/manifest.json", output->spool_name);
    unlink(temp_path);
    return err;
}

void output_abandon(const struct bundle_output *output) {
    AUTO_FREE char *path = path_in_parent(output, output->spool_name);
    safe_dir_clear(output->spool_fd);
    rmdir(path);
}
