#include "store/spool.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "io/sha256.h"
#include "os/fd.h"
#include "store/disk_quota.h"

/* The size and the running checksum of a file's bytes up to some point. */
struct spool_extent {
    uint64_t size;
    struct sha256_ctx hash;
};

/* A file that spool_append builds from pieces. */
struct appended_file {
    struct spool_extent whole, before_last_piece;
    int64_t start; /* the first piece's */
};

struct spool {
    const char *folder;
    struct redactor *redactor;
    struct manifest *manifest;
    struct disk_quota quota;
    struct interner *appended_paths; /* its ids index `appended` */
    VEC(struct appended_file) appended;
};

struct spool_file {
    struct spool *spool;
    struct arena *arena; /* holds this struct too */
    struct spool_label label;
    enum spool_mode mode;
    const char *path, *final_path; /* on disk; the same for a growing file */
    int fd;
    struct redact_filter *filter; /* NULL once the file is sealed */
    struct spool_extent extent;
    struct error *error; /* the first one */
};

static struct error *write_error(void) {
    return error_from_errno(errno, "it can't be written");
}

static int create_journal(const char *path) {
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
}

struct error *spool_open(const char *folder, struct redactor *redactor, struct manifest *manifest, struct spool **out) {
    struct disk_quota quota;
    struct error *err = disk_quota_open(&quota, folder);
    if (err)
        return err;
    AUTO_FREE char *path = xasprintf("%s/manifest.json", folder);
    int journal_fd = create_journal(path);
    if (journal_fd < 0) {
        err = write_error();
        disk_quota_release(&quota);
        return err;
    }
    manifest_start_journal(manifest, journal_fd);
    struct spool *spool = xmalloc(sizeof *spool);
    *spool = (struct spool){
        .folder = folder,
        .redactor = redactor,
        .manifest = manifest,
        .quota = quota,
        .appended_paths = interner_new(),
    };
    *out = spool;
    return NULL;
}

void spool_free(struct spool *spool) {
    disk_quota_release(&spool->quota);
    interner_free(spool->appended_paths);
    vec_free(&spool->appended);
    free(spool);
}

const char *spool_path(const struct spool *spool) {
    return spool->folder;
}

uint64_t spool_size(const struct spool *spool) {
    return spool->quota.claimed;
}

void spool_set_limit(struct spool *spool, uint64_t max_bytes) {
    spool->quota.max_bytes = max_bytes;
}

bool spool_is_half_full(const struct spool *spool) {
    return spool->quota.max_bytes && spool->quota.claimed > spool->quota.max_bytes / 2;
}

bool spool_has_overflowed(const struct spool *spool) {
    return spool->quota.exceeded;
}

void spool_release_reserve(struct spool *spool) {
    disk_quota_release(&spool->quota);
}

struct error *spool_read(const struct spool *spool, const char *path, struct stream **stream) {
    AUTO_FREE char *full_path = xasprintf("%s/%s", spool->folder, path);
    return stream_open(full_path, stream);
}

/* If this fails, the old journal stays in use, and lists some files that no longer exist. */
static void restart_journal(struct spool *spool) {
    AUTO_FREE char *path = xasprintf("%s/manifest.json", spool->folder);
    AUTO_FREE char *temp_path = xasprintf("%s.part", path);
    int fd = create_journal(temp_path);
    if (fd < 0)
        return;
    manifest_start_journal(spool->manifest, fd);
    rename(temp_path, path);
}

/* Removes a file, and those of its parent folders in the spool that are empty then. */
static void unlink_with_parents(const struct spool *spool, const char *full_path) {
    unlink(full_path);
    AUTO_FREE char *folder = xstrdup(full_path);
    char *relative = folder + strlen(spool->folder) + 1;
    for (char *slash = strrchr(relative, '/'); slash; slash = strrchr(relative, '/')) {
        *slash = '\0';
        if (rmdir(folder) != 0)
            break;
    }
}

static bool is_not_in_set(void *paths, struct manifest_file *file) {
    return interner_find(paths, bytes_of(file->path)) == INTERNER_NOT_FOUND;
}

void spool_remove(struct spool *spool, struct interner *paths) {
    vec_each(file, &spool->manifest->files) {
        if (is_not_in_set(paths, file))
            continue;
        AUTO_FREE char *full_path = xasprintf("%s/%s", spool->folder, file->path);
        unlink_with_parents(spool, full_path);
        disk_quota_refund(&spool->quota, file->size);
    }
    manifest_filter_files(spool->manifest, is_not_in_set, paths);
    restart_journal(spool);
}

void spool_remove_before(struct spool *spool, int64_t time) {
    manifest_remove_remarks_before(spool->manifest, time);
    AUTO(interner) old_paths = interner_new();
    vec_each(file, &spool->manifest->files)
        if (file->start < time)
            interner_add(old_paths, bytes_of(file->path));
    spool_remove(spool, old_paths);
}

/* Writes `chunk` to `fd` within the quota, and adds what was written to `extent`. */
static struct error *write_chunk(struct spool *spool, int fd, struct spool_extent *extent, struct bytes chunk) {
    struct error *err = disk_quota_claim(&spool->quota, chunk.length);
    if (err)
        return err;
    size_t written = fd_write(fd, chunk);
    if (written < chunk.length)
        err = write_error();
    sha256_update(&extent->hash, written, (const uint8_t *)chunk.data);
    extent->size += written;
    return err;
}

static struct error *write_redacted(void *context, struct bytes chunk) {
    struct spool_file *file = context;
    return write_chunk(file->spool, file->fd, &file->extent, chunk);
}

/* If a folder can't be created, opening the file reports that. */
static void make_parent_folders(const struct spool_file *file) {
    AUTO_FREE char *path = xstrdup(file->path);
    char *relative = path + strlen(file->spool->folder) + 1;
    for (char *slash = strchr(relative, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
}

struct spool_file *spool_create(struct spool *spool, struct spool_label label, enum spool_mode mode) {
    struct arena *arena = arena_new();
    struct spool_file *file = arena_one(arena, struct spool_file);
    *file = (struct spool_file){.spool = spool, .arena = arena, .label = label, .mode = mode};
    file->label.target = arena_copy(arena, bytes_of(label.target));
    file->label.path = arena_copy(arena, bytes_of(label.path));
    file->label.kind = arena_copy(arena, bytes_of(label.kind));
    file->final_path = arena_printf(arena, "%s/%s", spool->folder, label.path);
    file->path = file->final_path;
    if (mode == SPOOL_WHOLE)
        file->path = arena_printf(arena, "%s.part", file->final_path);
    file->filter = redact_filter_new(spool->redactor, write_redacted, file);
    sha256_init(&file->extent.hash);
    make_parent_folders(file);
    file->fd = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->fd < 0)
        file->error = write_error();
    return file;
}

struct spool_label *spool_label(struct spool_file *file) {
    return &file->label;
}

bool spool_write(struct spool_file *file, struct bytes chunk) {
    if (!file->error)
        file->error = redact_filter_write(file->filter, chunk);
    return !file->error;
}

struct error *spool_seal(struct spool_file *file, struct stream **content) {
    AUTO(redact_filter) filter = TAKE(file->filter);
    if (filter && !file->error)
        file->error = redact_filter_finish(filter);
    if (file->error)
        return error_new("%s", error_message(file->error));
    if (!content)
        return NULL;
    return stream_open(file->path, content);
}

static void free_file(struct spool_file *file) {
    if (file->fd >= 0)
        close(file->fd);
    redact_filter_cleanup(&file->filter);
    error_cleanup(&file->error);
    arena_free(file->arena);
}

void spool_discard(struct spool_file *file) {
    if (!file)
        return;
    if (file->fd >= 0)
        unlink_with_parents(file->spool, file->path);
    disk_quota_refund(&file->spool->quota, file->extent.size);
    free_file(file);
}

static void set_size_and_checksum(struct manifest_file *entry, struct spool_extent extent) {
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_finish(&extent.hash, digest);
    base16_encode_update(entry->sha256, sizeof digest, digest);
    entry->size = extent.size;
}

static void add_to_manifest(struct spool *spool, const struct spool_label *label, struct spool_extent extent) {
    struct manifest_file entry = {
        .path = label->path,
        .target = label->target,
        .kind = label->kind,
        .start = label->start,
        .duration = label->duration,
        .derived = label->derived,
    };
    set_size_and_checksum(&entry, extent);
    manifest_put_file(spool->manifest, entry);
}

static struct error *rename_to_final_path(const struct spool_file *file) {
    if (rename(file->path, file->final_path) != 0)
        return write_error();
    return NULL;
}

struct error *spool_keep(struct spool_file *file) {
    struct error *err = spool_seal(file, NULL);
    if (!err)
        err = rename_to_final_path(file);
    if (err && (file->mode == SPOOL_WHOLE || file->extent.size == 0)) {
        spool_discard(file);
        return err;
    }
    add_to_manifest(file->spool, &file->label, file->extent);
    free_file(file);
    return err;
}

static struct error *write_stream(struct spool *spool, int fd, struct spool_extent *extent, struct stream *in) {
    for (struct bytes chunk = stream_chunk(in); chunk.length; chunk = stream_chunk(in)) {
        struct error *err = write_chunk(spool, fd, extent, chunk);
        if (err)
            return err;
    }
    return stream_error(in);
}

/* Writes `content` over whatever follows `*extent` in the file, and advances `*extent`. After a failure, the file is
 * truncated to the old extent. */
static struct error *write_after(struct spool *spool, const char *path, struct spool_extent *extent,
                                 struct stream *content) {
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return write_error();
    lseek(fd, (off_t)extent->size, SEEK_SET);
    struct spool_extent extended = *extent;
    struct error *err = write_stream(spool, fd, &extended, content);
    if (!err)
        *extent = extended;
    if (ftruncate(fd, (off_t)extent->size) != 0 && !err)
        err = write_error();
    return err;
}

static struct appended_file *find_appended(struct spool *spool, const struct spool_label *label) {
    struct appended_file *appended =
        vec_at(&spool->appended, interner_add(spool->appended_paths, bytes_of(label->path)));
    if (!appended->start) {
        appended->start = label->start;
        sha256_init(&appended->whole.hash);
        appended->before_last_piece = appended->whole;
    }
    return appended;
}

struct error *spool_append(struct spool_file *piece, bool replace_last) {
    struct spool *spool = piece->spool;
    struct appended_file *appended = find_appended(spool, &piece->label);
    AUTO(stream) content = NULL;
    struct error *err = spool_seal(piece, &content);
    if (err) {
        spool_discard(piece);
        return err;
    }
    if (replace_last) {
        disk_quota_refund(&spool->quota, appended->whole.size - appended->before_last_piece.size);
        appended->whole = appended->before_last_piece;
    }
    appended->before_last_piece = appended->whole;
    err = write_after(spool, piece->final_path, &appended->whole, content);
    piece->label.duration = piece->label.start - appended->start;
    piece->label.start = appended->start;
    if (appended->whole.size || replace_last)
        add_to_manifest(spool, &piece->label, appended->whole);
    spool_discard(piece);
    return err;
}

struct spool_rewriter {
    struct spool *spool;
    struct redactor *redactor;
    char *new_path;      /* of the current file */
    struct error *error; /* the first one; the files after it are left as they are */
};

/* Bypasses the spool's own redactor, which the content has passed already. */
static struct error *write_rewritten(void *context, struct bytes chunk) {
    struct spool_file *file = context;
    if (!file->error)
        file->error = write_redacted(file, chunk);
    return NULL;
}

static struct error *rewrite_content(struct spool_file *file, struct redactor *redactor, struct stream *in) {
    /* A file that was kept although it is truncated gives the same error again, and is kept again. */
    error_free(redact_stream(redactor, in, write_rewritten, file));
    if (file->error)
        return TAKE(file->error);
    struct error *err = stream_error(in);
    if (err)
        return err;
    return rename_to_final_path(file);
}

static struct error *rewrite_file(struct spool_rewriter *rewriter, struct manifest_file *entry) {
    struct spool *spool = rewriter->spool;
    free(rewriter->new_path);
    rewriter->new_path = redact_text(rewriter->redactor, entry->path);
    AUTO_FREE char *old_path = xasprintf("%s/%s", spool->folder, entry->path);
    AUTO(stream) in = NULL;
    struct error *err = stream_open(old_path, &in);
    if (err)
        return err;
    struct spool_label label = {.target = "", .path = rewriter->new_path, .kind = ""};
    struct spool_file *file = spool_create(spool, label, SPOOL_WHOLE);
    err = rewrite_content(file, rewriter->redactor, in);
    if (err) {
        spool_discard(file);
        return err;
    }
    if (strcmp(old_path, file->final_path) != 0)
        unlink_with_parents(spool, old_path);
    disk_quota_refund(&spool->quota, entry->size);
    entry->path = rewriter->new_path;
    set_size_and_checksum(entry, file->extent);
    free_file(file);
    return NULL;
}

static bool rewrite_entry(void *context, struct manifest_file *entry) {
    struct spool_rewriter *rewriter = context;
    if (!rewriter->error) {
        struct error *err = rewrite_file(rewriter, entry);
        rewriter->error = error_wrap(err, "%s", entry->path);
    }
    return true;
}

struct error *spool_rewrite(struct spool *spool, struct redactor *redactor) {
    struct spool_rewriter rewriter = {.spool = spool, .redactor = redactor};
    manifest_filter_files(spool->manifest, rewrite_entry, &rewriter);
    free(rewriter.new_path);
    restart_journal(spool);
    return rewriter.error;
}
