#include "archive/walk.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/cluster_dump.h"
#include "archive/input_limits.h"
#include "archive/unpack.h"
#include "base/buffer.h"
#include "base/limit.h"
#include "base/timestamp.h"
#include "io/gzip.h"
#include "os/fd.h"

#define NOT_REGULAR "it is a link or a special file, and those are never followed"

struct walk_state {
    const struct walk_options *options;
    const char *input_name;
    struct input_limits limits;
    size_t entry_count;
    bool stopped, reported_long_path;
};

static void walk_content(struct walk_state *walk, struct walk_file file, int depth);

/* Reports and frees `err`, which may be NULL. Errors after a limit was exceeded are its effects, and are dropped. */
static void report_damage(struct walk_state *walk, const char *path, struct error *err) {
    if (err && walk->options->damage && !walk->limits.error)
        walk->options->damage(walk->options->context, *path ? path : walk->input_name, error_message(err));
    error_free(err);
}

static void visit(struct walk_state *walk, struct walk_file file) {
    bool wants_more = walk->options->visit(walk->options->context, &file);
    walk->stopped = !wants_more || walk->limits.error;
}

/* Reports an exceeded limit. For a lone file, the visitor has already got that error from its stream. */
static void finish(struct walk_state *walk) {
    if (walk->options->finish)
        walk->options->finish(walk->options->context);
    AUTO(error) limit_exceeded = TAKE(walk->limits.error);
    if (walk->entry_count)
        report_damage(walk, "", error_wrap(TAKE(limit_exceeded), "the rest was left out"));
}

/* Walks a file as it is stored in a folder or an archive. */
static void walk_stored(struct walk_state *walk, struct walk_file file, enum byte_origin origin, int depth) {
    const struct walk_options *options = walk->options;
    struct stream_counter counter = {.limits = &walk->limits, .origin = origin};
    if (file.content) {
        counter.hashing = !file.loose && options->wants_digest && options->wants_digest(options->context, &file);
        input_limits_watch(&counter, file.content);
        file.stored = file.content;
        file.counter = &counter;
    }
    walk_content(walk, file, depth);
}

bool walk_digest(const struct walk_file *file, uint8_t digest[WALK_DIGEST_BYTES]) {
    if (!file->counter || !file->counter->hashing)
        return false;
    return input_limits_digest(file->counter, file->stored, digest);
}

/* Joins with forward slashes, and drops empty and "." components of `name`. The caller frees the result. */
static char *join_path(const char *folder, const char *name) {
    AUTO_FREE char *unix_name = xstrdup(name);
    for (char *c = unix_name; *c; c++)
        if (*c == '\\')
            *c = '/';
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, folder);
    for (struct bytes rest = bytes_of(unix_name); rest.length;) {
        struct bytes component = bytes_cut(&rest, '/');
        if (component.length == 0 || bytes_is(component, "."))
            continue;
        if (!bytes_ends_with(buffer_bytes(&path), "/"))
            buffer_add_separator(&path, "/");
        buffer_add(&path, component);
    }
    return buffer_take(&path);
}

/* The files that macOS and Windows add when they pack or display a folder. */
static bool is_desktop_metadata(const char *path) {
    struct bytes name = bytes_base_name(bytes_of(path));
    return bytes_starts_with(name, "._") || bytes_is(name, ".DS_Store") || bytes_is(name, "Thumbs.db") ||
           strstr(path, "__MACOSX/");
}

static struct error *check_path_limits(const char *path) {
    size_t depth = 0;
    for (const char *c = path; *c; c++)
        if (*c == '/')
            depth++;
    if (depth > limit_value(LIMIT_FOLDER_DEPTH))
        return limit_error(LIMIT_FOLDER_DEPTH, "files that lie too many folders deep were left out");
    if (strlen(path) > limit_value(LIMIT_PATH_SIZE))
        return limit_error(LIMIT_PATH_SIZE, "files whose paths are too long were left out");
    return NULL;
}

/* Counts an entry against the limits, and returns whether to visit it. */
static bool accept_entry(struct walk_state *walk, const char *path) {
    walk->entry_count++;
    if (walk->entry_count > limit_value(LIMIT_FILES) && !walk->limits.error)
        walk->limits.error = limit_error(LIMIT_FILES, "it holds too many files");
    if (walk->limits.error)
        walk->stopped = true;
    AUTO(error) err = check_path_limits(path);
    if (err) {
        if (!walk->reported_long_path)
            report_damage(walk, "", TAKE(err));
        walk->reported_long_path = true;
        return false;
    }
    return !walk->stopped && !is_desktop_metadata(path);
}

/* libarchive may inflate the rest of a compressed entry in order to skip it. Reading it here counts those bytes. */
static void skip_rest_of_entry(struct walk_state *walk, struct unpack *unpack, const struct unpack_entry *entry) {
    if (!entry->compressed || walk->stopped)
        return;
    struct stream_counter counter = {.limits = &walk->limits, .origin = BYTES_EXPANDED};
    AUTO(stream) rest = unpack_content(unpack);
    input_limits_watch(&counter, rest);
    stream_drain(rest);
    walk->stopped = walk->limits.error != NULL;
}

static void walk_archive_entry(struct walk_state *walk, struct unpack *unpack, const struct unpack_entry *entry,
                               const char *path, int depth) {
    struct walk_file file = {.path = path, .size = entry->size, .modified = entry->modified};
    if (entry->encrypted)
        file.skip_reason = "it is encrypted";
    else if (!entry->regular)
        file.skip_reason = NOT_REGULAR;
    else
        file.content = unpack_content(unpack);
    walk_stored(walk, file, entry->compressed ? BYTES_EXPANDED : BYTES_ALREADY_COUNTED, depth + 1);
    stream_free(file.content);
}

static void walk_archive(struct walk_state *walk, const char *folder, struct stream *in, int depth) {
    AUTO(unpack) unpack = unpack_new(in);
    bool has_encrypted_file = false;
    struct unpack_entry entry;
    while (!walk->stopped && unpack_next(unpack, &entry)) {
        AUTO_FREE char *path = join_path(folder, entry.path);
        bool is_folder = entry.folder || bytes_ends_with(bytes_of(entry.path), "\\");
        if (accept_entry(walk, path) && !is_folder) {
            if (entry.encrypted)
                has_encrypted_file = true;
            walk_archive_entry(walk, unpack, &entry, path, depth);
        }
        skip_rest_of_entry(walk, unpack, &entry);
    }
    if (has_encrypted_file)
        report_damage(walk, folder,
                      error_new("the archive is encrypted; unpack it with its password and give the folder"));
    else if (!walk->stopped)
        report_damage(walk, folder, error_wrap(unpack_finish(unpack), "files may be missing"));
}

struct cluster_dump_walk {
    struct walk_state *walk;
    const char *folder;
    int64_t modified;
};

static bool visit_dump_part(void *context, const char *name, struct stream *content) {
    const struct cluster_dump_walk *dump = context;
    AUTO_FREE char *path = join_path(dump->folder, name);
    if (accept_entry(dump->walk, path))
        visit(dump->walk,
              (struct walk_file){.path = path, .modified = dump->modified, .content = content, .stored = content});
    return !dump->walk->stopped;
}

/* Once a stream has reached its end, its buffer no longer moves, so the result stays valid while it is inflated. */
static struct bytes buffer_gzip(const struct walk_state *walk, const struct walk_file *file) {
    bool fits = file->size > 0 && file->size <= walk->options->max_gzip_buffer;
    if (!fits || file->loose || file->content != file->stored || !gzip_has_magic(stream_peek(file->stored, 3)))
        return bytes_of("");
    return stream_peek_exactly(file->stored, file->size);
}

/* Removes one layer of compression or packing, or else visits the file. */
static void walk_content(struct walk_state *walk, struct walk_file file, int depth) {
    const char *folder = file.path;
    if (file.loose && !walk->options->full_paths)
        folder = "";
    if ((size_t)depth > limit_value(LIMIT_NESTING)) {
        report_damage(walk, folder, limit_error(LIMIT_NESTING, "it is packed too many times over"));
        return;
    }
    if (!file.content) {
        visit(walk, file);
        return;
    }
    struct stream_counter counter = {.limits = &walk->limits, .origin = BYTES_EXPANDED};
    struct bytes gzip = buffer_gzip(walk, &file);
    AUTO(stream) decompressed = unpack_decompress(file.content);
    if (decompressed) {
        file.gzip = gzip;
        input_limits_watch(&counter, decompressed);
        file.content = decompressed;
        walk_content(walk, file, depth + 1);
    } else if (unpack_is_archive(file.content)) {
        stream_enable_read_ahead(file.content);
        walk_archive(walk, folder, file.content, depth);
    } else if (walk->options->split_cluster_dumps && cluster_dump_detect(file.path, file.content)) {
        struct cluster_dump_walk dump = {walk, folder, file.modified};
        report_damage(walk, folder, cluster_dump_split(folder, file.content, visit_dump_part, &dump));
    } else {
        visit(walk, file);
    }
}

static struct walk_file file_from_stat(const char *path, const struct stat *status) {
    struct walk_file file = {.path = path};
    if (!S_ISREG(status->st_mode))
        return file;
    file.size = (uint64_t)status->st_size;
    if (status->st_mtime > 0 && status->st_mtime < INT64_MAX / SECOND)
        file.modified = status->st_mtime * SECOND;
    return file;
}

static void walk_folder(struct walk_state *walk, int folder_fd, const char *path);

static void walk_folder_entry(struct walk_state *walk, int folder_fd, const char *name, const char *path) {
    struct stat status;
    if (fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status.st_mode) &&
        !S_ISDIR(status.st_mode)) {
        visit(walk, (struct walk_file){.path = path, .skip_reason = NOT_REGULAR});
        return;
    }
    /* The flags keep this safe if the entry has just been replaced by a link or a FIFO. */
    AUTO_CLOSE int fd = openat(folder_fd, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (fd < 0 || fstat(fd, &status) != 0) {
        report_damage(walk, path, error_from_errno(errno, "it can't be opened"));
    } else if (S_ISDIR(status.st_mode)) {
        walk_folder(walk, fd, path);
    } else if (S_ISREG(status.st_mode)) {
        AUTO(stream) content = stream_from_fd(fd);
        struct walk_file file = file_from_stat(path, &status);
        file.content = content;
        walk_stored(walk, file, BYTES_STORED, 0);
    }
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* The manifest comes first, as in our archives, because it shows that the other files should be hashed. */
static int manifest_first(const struct dirent **a, const struct dirent **b) {
    bool a_is_manifest = strcmp((*a)->d_name, "manifest.json") == 0;
    bool b_is_manifest = strcmp((*b)->d_name, "manifest.json") == 0;
    if (a_is_manifest != b_is_manifest)
        return a_is_manifest ? -1 : 1;
    return versionsort(a, b);
}

static void walk_folder(struct walk_state *walk, int folder_fd, const char *path) {
    struct dirent **entries = NULL;
    int count = scandirat(folder_fd, ".", &entries, is_child, manifest_first);
    if (count < 0)
        report_damage(walk, path, error_from_errno(errno, "it can't be listed"));
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *child = join_path(path, entries[i]->d_name);
        if (!walk->stopped && accept_entry(walk, child))
            walk_folder_entry(walk, folder_fd, entries[i]->d_name, child);
        free(entries[i]);
    }
    free(entries);
}

static bool is_stdin(const char *path) {
    return strcmp(path, "-") == 0;
}

static const char *path_to_open(const struct walk_options *options, const char *path) {
    return options->open_path ? options->open_path : path;
}

const char *walk_input_name(const char *path) {
    return is_stdin(path) ? "standard input" : path;
}

struct error *walk_open(const char *path, struct stream **in) {
    if (!is_stdin(path))
        return stream_open(path, in);
    if (isatty(STDIN_FILENO))
        return error_new("standard input is a terminal; pipe a bundle or a profile into it");
    *in = stream_from_fd(STDIN_FILENO);
    return NULL;
}

void walk_opened(const struct walk_options *options, const char *path, struct stream *in) {
    struct walk_state walk = {.options = options, .input_name = walk_input_name(path)};
    struct stat status = {0};
    struct walk_file file = {.path = walk.input_name};
    if (!is_stdin(path) && stat(path_to_open(options, path), &status) == 0)
        file = file_from_stat(path, &status);
    file.loose = true;
    file.content = in;
    walk_stored(&walk, file, BYTES_STORED, 0);
    finish(&walk);
}

struct error *walk_input(const struct walk_options *options, const char *path) {
    const char *open_path = path_to_open(options, path);
    AUTO_CLOSE int folder_fd = -1;
    if (!is_stdin(open_path))
        folder_fd = open(open_path, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (folder_fd >= 0) {
        struct walk_state walk = {.options = options, .input_name = path};
        walk_folder(&walk, folder_fd, options->full_paths ? path : "");
        finish(&walk);
        return NULL;
    }
    AUTO(stream) in = NULL;
    struct error *err = walk_open(open_path, &in);
    if (!err)
        walk_opened(options, path, in);
    return err;
}
