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

#define NOT_REGULAR "it is a link or a special file, and those are never followed"

struct walk_state {
    const struct walk_options *walk;
    const char *input;
    struct input_limits meter;
    size_t entries;
    bool stopped, met_long_path;
};

static void walk_content(struct walk_state *walker, struct walk_file file, int depth);

/* Once the meter has refused, all that goes wrong is its doing, and is said once at the end. */
static void report(struct walk_state *walker, const char *path, struct error *err) {
    if (err && walker->walk->damage && !walker->meter.error)
        walker->walk->damage(walker->walk->context, *path ? path : walker->input, error_message(err));
    error_free(err);
}

static void visit(struct walk_state *walker, struct walk_file file) {
    walker->stopped = !walker->walk->visit(walker->walk->context, &file) || walker->meter.error;
}

static void finish(struct walk_state *walker) {
    AUTO(error) refusal = TAKE(walker->meter.error);
    if (walker->entries)
        report(walker, "", error_wrap(TAKE(refusal), "the rest was left out"));
}

/* Walks a file as it lies in a folder or an archive. */
static void walk_stored(struct walk_state *walker, struct walk_file file, enum byte_origin origin, int depth) {
    const struct walk_options *walk = walker->walk;
    struct stream_counter tap = {.limits = &walker->meter, .origin = origin};
    if (file.content) {
        tap.hashing = !file.loose && walk->wants_digest && walk->wants_digest(walk->context, &file);
        input_limits_watch(&tap, file.content);
        file.stored = file.content;
        file.counter = &tap;
    }
    walk_content(walker, file, depth);
}

bool walk_digest(const struct walk_file *file, uint8_t digest[WALK_DIGEST_BYTES]) {
    return file->counter && file->counter->hashing && input_limits_digest(file->counter, file->stored, digest);
}

/* `folder` and `name` joined, with forward slashes and without "." steps. The caller frees it. */
static char *join(const char *folder, const char *name) {
    AUTO_FREE char *slashed = xstrdup(name);
    for (char *at = slashed; (at = strchr(at, '\\'));)
        *at = '/';
    AUTO_BUFFER path = {0};
    buffer_add_text(&path, folder);
    for (struct bytes rest = bytes_of(slashed); rest.length;) {
        struct bytes step = bytes_cut(&rest, '/');
        if (step.length == 0 || bytes_is(step, "."))
            continue;
        if (path.length && !bytes_ends_with(buffer_bytes(&path), "/"))
            buffer_add_byte(&path, '/');
        buffer_add(&path, step);
    }
    return xstrdup(buffer_text(&path));
}

/* What a desktop adds when it packs or shows a folder. */
static bool is_litter(const char *path) {
    struct bytes name = bytes_base_name(bytes_of(path));
    return bytes_starts_with(name, "._") || bytes_is(name, ".DS_Store") || bytes_is(name, "Thumbs.db") ||
           strstr(path, "__MACOSX/");
}

/* Counts an entry, and says whether to look at it. */
static bool admit(struct walk_state *walker, const char *path) {
    if (++walker->entries > limit_value(LIMIT_FILES) && !walker->meter.error)
        walker->meter.error = limit_error(LIMIT_FILES, "it holds too many files");
    walker->stopped |= walker->meter.error != NULL;
    size_t depth = 0;
    for (const char *at = path; *at; at++)
        depth += *at == '/';
    bool deep = depth > limit_value(LIMIT_FOLDER_DEPTH);
    if (deep || strlen(path) > limit_value(LIMIT_PATH_SIZE)) {
        if (!walker->met_long_path)
            report(walker, "",
                   deep ? limit_error(LIMIT_FOLDER_DEPTH, "files that lie too many folders deep were left out")
                        : limit_error(LIMIT_PATH_SIZE, "files whose paths are too long were left out"));
        walker->met_long_path = true;
        return false;
    }
    return !walker->stopped && !is_litter(path);
}

/* To skip what is left of a compressed entry, libarchive may inflate it, and the meter must see that. */
static void pass_over(struct walk_state *walker, struct unpack *unpack, enum byte_origin origin) {
    if (origin != BYTES_EXPANDED || walker->stopped)
        return;
    struct stream_counter tap = {.limits = &walker->meter, .origin = origin};
    AUTO(stream) rest = unpack_content(unpack);
    input_limits_watch(&tap, rest);
    stream_drain(rest);
    walker->stopped = walker->meter.error != NULL;
}

static void walk_archive(struct walk_state *walker, const char *folder, struct stream *in, int depth) {
    AUTO(unpack) unpack = unpack_new(in);
    bool encrypted = false;
    for (struct unpack_entry entry; !walker->stopped && unpack_next(unpack, &entry);) {
        AUTO_FREE char *path = join(folder, entry.path);
        enum byte_origin origin = entry.compressed ? BYTES_EXPANDED : BYTES_ALREADY_COUNTED;
        if (!admit(walker, path) || entry.folder || bytes_ends_with(bytes_of(entry.path), "\\")) {
            pass_over(walker, unpack, origin);
            continue;
        }
        encrypted |= entry.encrypted;
        AUTO(stream) content = entry.regular && !entry.encrypted ? unpack_content(unpack) : NULL;
        struct walk_file file = {.path = path, .size = entry.size, .modified = entry.modified, .content = content};
        file.skip_reason = content ? NULL : entry.encrypted ? "it is encrypted" : NOT_REGULAR;
        walk_stored(walker, file, origin, depth + 1);
        pass_over(walker, unpack, origin);
    }
    if (encrypted)
        report(walker, folder, error_new("the archive is encrypted; unpack it with its password and give the folder"));
    else if (!walker->stopped)
        report(walker, folder, error_wrap(unpack_finish(unpack), "files may be missing"));
}

struct cluster_dump_walk {
    struct walk_state *walker;
    const char *folder;
    int64_t modified;
};

static bool visit_dump_part(void *context, const char *name, struct stream *content) {
    const struct cluster_dump_walk *dump = context;
    AUTO_FREE char *path = join(dump->folder, name);
    if (admit(dump->walker, path))
        visit(dump->walker,
              (struct walk_file){.path = path, .modified = dump->modified, .content = content, .stored = content});
    return !dump->walker->stopped;
}

/* The list of nodes in a dump's folder starts as a whole dump does. */
static bool is_cluster_dump(struct walk_file file) {
    return file.content && !bytes_is(bytes_base_name(bytes_of(file.path)), "nodes.json") &&
           cluster_dump_detect(file.content);
}

static void walk_content(struct walk_state *walker, struct walk_file file, int depth) {
    const char *folder = file.loose && !walker->walk->full_paths ? "" : file.path;
    if ((size_t)depth > limit_value(LIMIT_NESTING)) {
        report(walker, folder, limit_error(LIMIT_NESTING, "it is packed too many times over"));
        return;
    }
    struct stream_counter tap = {.limits = &walker->meter, .origin = BYTES_EXPANDED};
    AUTO(stream) plain = file.content ? unpack_decompress(file.content) : NULL;
    if (plain) {
        input_limits_watch(&tap, plain);
        file.content = plain;
        walk_content(walker, file, depth + 1);
    } else if (file.content && unpack_is_archive(file.content)) {
        stream_enable_read_ahead(file.content);
        walk_archive(walker, folder, file.content, depth);
    } else if (walker->walk->split_cluster_dumps && is_cluster_dump(file)) {
        struct cluster_dump_walk dump = {walker, folder, file.modified};
        report(walker, folder, cluster_dump_split(file.content, visit_dump_part, &dump));
    } else {
        visit(walker, file);
    }
}

static struct walk_file file_of(const char *path, const struct stat *status) {
    bool dated = S_ISREG(status->st_mode) && status->st_mtime > 0 && status->st_mtime < INT64_MAX / SECOND;
    return (struct walk_file){.path = path,
                              .size = S_ISREG(status->st_mode) ? (uint64_t)status->st_size : 0,
                              .modified = dated ? status->st_mtime * SECOND : 0};
}

static void walk_folder(struct walk_state *walker, int folder, const char *path);

static void walk_folder_entry(struct walk_state *walker, int folder, const char *name, const char *path) {
    struct stat status;
    if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISREG(status.st_mode) &&
        !S_ISDIR(status.st_mode)) {
        visit(walker, (struct walk_file){.path = path, .skip_reason = NOT_REGULAR});
        return;
    }
    /* The flags hold if the entry has become a link or a pipe since. */
    int descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    if (descriptor < 0 || fstat(descriptor, &status) != 0) {
        report(walker, path, error_from_errno(errno, "it can't be opened"));
    } else if (S_ISDIR(status.st_mode)) {
        walk_folder(walker, descriptor, path);
    } else if (S_ISREG(status.st_mode)) {
        AUTO(stream) content = stream_from_fd(descriptor);
        struct walk_file file = file_of(path, &status);
        file.content = content;
        walk_stored(walker, file, BYTES_STORED, 0);
    }
    if (descriptor >= 0)
        close(descriptor);
}

static int is_child(const struct dirent *entry) {
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

/* As in our archives, a manifest comes first: it tells that checksums are worth taking. */
static int in_reading_order(const struct dirent **a, const struct dirent **b) {
    int order = (strcmp((*b)->d_name, "manifest.json") == 0) - (strcmp((*a)->d_name, "manifest.json") == 0);
    return order ? order : versionsort(a, b);
}

static void walk_folder(struct walk_state *walker, int folder, const char *path) {
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, is_child, in_reading_order);
    if (count < 0)
        report(walker, path, error_from_errno(errno, "it can't be listed"));
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *child = join(path, entries[i]->d_name);
        if (!walker->stopped && admit(walker, child))
            walk_folder_entry(walker, folder, entries[i]->d_name, child);
        free(entries[i]);
    }
    free(entries);
}

const char *walk_input_name(const char *path) {
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

struct error *walk_open(const char *path, struct stream **in) {
    if (strcmp(path, "-") != 0)
        return stream_open(path, in);
    if (isatty(STDIN_FILENO))
        return error_new("standard input is a terminal; pipe a bundle or a profile into it");
    *in = stream_from_fd(STDIN_FILENO);
    return NULL;
}

void walk_opened(const struct walk_options *walk, const char *path, struct stream *in) {
    struct walk_state walker = {.walk = walk, .input = walk_input_name(path)};
    struct stat status = {0};
    struct walk_file file = {.path = walker.input};
    if (walker.input == path && stat(walk->open_path ? walk->open_path : path, &status) == 0)
        file = file_of(path, &status);
    file.loose = true;
    file.content = in;
    walk_stored(&walker, file, BYTES_STORED, 0);
    finish(&walker);
}

struct error *walk_input(const struct walk_options *walk, const char *path) {
    const char *place = walk->open_path ? walk->open_path : path;
    int folder = strcmp(place, "-") == 0 ? -1 : open(place, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    if (folder >= 0) {
        struct walk_state walker = {.walk = walk, .input = path};
        walk_folder(&walker, folder, walk->full_paths ? path : "");
        finish(&walker);
        close(folder);
        return NULL;
    }
    AUTO(stream) in = NULL;
    struct error *err = walk_open(place, &in);
    if (!err)
        walk_opened(walk, path, in);
    return err;
}
