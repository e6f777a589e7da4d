#include "watch/output_dir.h"

#include <libgen.h>
#include <sys/stat.h>

#include "base/timestamp.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "system/procfs.h"

enum { MAX_FOLDER_DEPTH = 8 };

static bool is_folder(const char *path) {
    struct stat status;
    return bytes_ends_with(bytes_of(path), "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

/* A name without an extension keeps the default one. */
static void split_path(struct arena *arena, struct bytes path, struct output_dir *dir) {
    struct bytes name = bytes_base_name(path);
    dir->folder = arena_copy(arena, bytes_prefix(path, path.length - name.length));
    ptrdiff_t dot = bytes_find_last(name, '.');
    if (bytes_ends_with(name, ".tar.gz"))
        dot = (ptrdiff_t)(name.length - strlen(".tar.gz"));
    if (dot <= 0) {
        dir->stem = arena_copy(arena, name);
        return;
    }
    dir->stem = arena_copy(arena, bytes_prefix(name, (size_t)dot));
    dir->extension = arena_copy(arena, bytes_skip(name, (size_t)dot));
}

/* If this fails, creating the first spool reports it. */
static void make_folder(const char *path) {
    AUTO_FREE char *copy_for_dirname = xstrdup(path);
    AUTO_FREE char *copy_for_basename = xstrdup(path);
    struct stat status;
    AUTO_CLOSE int parent_fd = safe_open_path((struct safe_open_options){0}, dirname(copy_for_dirname), &status);
    if (parent_fd >= 0)
        mkdirat(parent_fd, basename(copy_for_basename), 0700);
}

struct error *output_dir_open(const struct options *options, struct output_dir *dir) {
    const struct bundle_output *output = &options->output;
    *dir = (struct output_dir){.folder = "", .stem = "cprof-debug", .extension = output->as_folder ? "" : ".tar.gz"};
    if (!output->path || !*output->path)
        return NULL;
    struct bytes path = bytes_of(output->path);
    if (is_folder(output->path)) {
        dir->folder = output->path;
        if (!bytes_ends_with(path, "/"))
            dir->folder = arena_printf(options->arena, "%s/", output->path);
        if (!options->dry_run)
            make_folder(dir->folder);
    } else if (options->watch.max_bundles == 1) {
        dir->single_path = output->path;
    } else if (output_is_stream(output)) {
        return error_new("a stream takes one bundle; add --max-bundles 1, or name a folder with --output");
    } else {
        split_path(options->arena, path, dir);
    }
    return NULL;
}

char *output_dir_path(const struct output_dir *dir, int64_t time) {
    if (dir->single_path)
        return xstrdup(dir->single_path);
    return xasprintf("%s%s-%s%s", dir->folder, dir->stem, timestamp_format(time, TIMESTAMP_FOLDER).text,
                     dir->extension);
}

/* The total size of a file, or of the files in a folder. Symlinks are not followed. */
static uint64_t tree_size(const char *path, int max_depth) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    if (!S_ISDIR(status.st_mode) || max_depth == 0)
        return (uint64_t)status.st_size;
    AUTO_DIR folder = opendir(path);
    if (!folder)
        return (uint64_t)status.st_size;
    uint64_t size = 0;
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (entry->d_name[0] == '.')
            continue;
        AUTO_FREE char *child = xasprintf("%s/%s", path, entry->d_name);
        size += tree_size(child, max_depth - 1);
    }
    return size;
}

/* If `*name` starts like one of the watch's bundles, removes that part and returns true. */
static bool consume_bundle_name(const struct output_dir *dir, struct bytes *name) {
    int64_t time = 0;
    return bytes_consume(name, dir->stem) && bytes_consume(name, "-") && timestamp_consume(name, &time) &&
           bytes_consume(name, dir->extension);
}

struct output_dir_contents output_dir_scan(const struct output_dir *dir) {
    struct output_dir_contents contents = {0};
    if (dir->single_path)
        return contents;
    AUTO_DIR folder = opendir(*dir->folder ? dir->folder : ".");
    if (!folder)
        return contents;
    for (struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        struct bytes suffix = bytes_of(entry->d_name);
        if (!consume_bundle_name(dir, &suffix))
            continue;
        bool is_finished = suffix.length == 0;
        if (!is_finished && !bytes_is(suffix, ".partial"))
            continue;
        AUTO_FREE char *path = xasprintf("%s%s", dir->folder, entry->d_name);
        contents.size += tree_size(path, MAX_FOLDER_DEPTH);
        struct stat status;
        if (is_finished && lstat(path, &status) == 0)
            contents.newest = MAX(contents.newest, status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec);
    }
    return contents;
}
