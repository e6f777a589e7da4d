#include "watch/output_dir.h"

#include <libgen.h>
#include <sys/stat.h>

#include "base/timestamp.h"
#include "os/fd.h"
#include "paths/safe_open.h"
#include "sources/system/procfs.h"

static bool is_folder(const char *path) {
    struct stat status;
    return bytes_ends_with(bytes_of(path), "/") || (stat(path, &status) == 0 && S_ISDIR(status.st_mode));
}

static void split_name(struct arena *arena, struct bytes path, struct output_dir *shelf) {
    struct bytes name = bytes_base_name(path);
    ptrdiff_t dot =
        bytes_ends_with(name, ".tar.gz") ? (ptrdiff_t)(name.length - strlen(".tar.gz")) : bytes_find_last(name, '.');
    size_t stem = dot > 0 ? (size_t)dot : name.length;
    shelf->folder = arena_copy(arena, bytes_prefix(path, path.length - name.length));
    shelf->stem = arena_copy(arena, bytes_prefix(name, stem));
    shelf->ending = dot > 0 ? arena_copy(arena, bytes_skip(name, stem)) : shelf->ending;
}

/* A failure shows when the first spool is made in it. */
static void make_folder(const char *path) {
    AUTO_FREE char *for_parent = xstrdup(path), *for_name = xstrdup(path);
    AUTO_CLOSE int parent = safe_open_path((struct safe_open_options){0}, dirname(for_parent), &(struct stat){0});
    if (parent >= 0)
        mkdirat(parent, basename(for_name), 0700);
}

struct error *output_dir_open(const struct options *options, struct output_dir *shelf) {
    const struct bundle_output *output = &options->output;
    *shelf = (struct output_dir){.folder = "", .stem = "cprof-debug", .ending = output->as_folder ? "" : ".tar.gz"};
    struct bytes path = bytes_of(output->path ? output->path : "");
    if (!path.length)
        return NULL;
    if (is_folder(output->path)) {
        shelf->folder = arena_printf(options->arena, "%s%s", output->path, bytes_ends_with(path, "/") ? "" : "/");
        if (!options->dry_run)
            make_folder(shelf->folder);
    } else if (options->watch.max_bundles == 1) {
        shelf->only_path = output->path;
    } else if (output_is_stream(output)) {
        return error_new("a stream takes one bundle; add --max-bundles 1, or name a folder with --output");
    } else {
        split_name(options->arena, path, shelf);
    }
    return NULL;
}

char *output_dir_path(const struct output_dir *shelf, int64_t time) {
    if (shelf->only_path)
        return xstrdup(shelf->only_path);
    return xasprintf("%s%s-%s%s", shelf->folder, shelf->stem, timestamp_format(time, TIMESTAMP_FOLDER).text,
                     shelf->ending);
}

/* No link is followed. */
static uint64_t size_of(const char *path, int levels, int64_t *modified) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return 0;
    *modified = status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec;
    AUTO_DIR folder = S_ISDIR(status.st_mode) && levels ? opendir(path) : NULL;
    uint64_t size = folder ? 0 : (uint64_t)status.st_size;
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        AUTO_FREE char *inner = xasprintf("%s/%s", path, entry->d_name);
        size += entry->d_name[0] == '.' ? 0 : size_of(inner, levels - 1, &(int64_t){0});
    }
    return size;
}

struct output_dir_contents output_dir_scan(const struct output_dir *shelf) {
    enum { DEEPEST = 8 };
    struct output_dir_contents contents = {0};
    AUTO_DIR folder = shelf->only_path ? NULL : opendir(*shelf->folder ? shelf->folder : ".");
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct bytes rest = bytes_of(entry->d_name);
        int64_t time = 0;
        if (!bytes_consume(&rest, shelf->stem) || !bytes_consume(&rest, "-") || !timestamp_consume(&rest, &time) ||
            !bytes_consume(&rest, shelf->ending) || (rest.length && !bytes_is(rest, ".partial")))
            continue;
        AUTO_FREE char *path = xasprintf("%s%s", shelf->folder, entry->d_name);
        contents.size += size_of(path, DEEPEST, &time);
        contents.newest = rest.length ? contents.newest : MAX(contents.newest, time);
    }
    return contents;
}
