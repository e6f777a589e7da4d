#include "store/spool.h"

#include <fcntl.h>
#include <nettle/base16.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/interner.h"
#include "base/timestamp.h"
#include "base/vec.h"
#include "io/sha256.h"
#include "os/fd.h"
#include "store/disk_quota.h"

/* A file's bytes up to some point. */
struct spool_extent {
    uint64_t size;
    struct sha256_ctx hash;
};

/* A file that is made of pieces. */
struct appended_file {
    struct spool_extent whole, before_last;
    int64_t start;
};

struct spool {
    const char *folder;
    struct redactor *redactor;
    struct manifest *manifest;
    struct disk_quota room;
    struct interner *sequence_paths;
    VEC(struct appended_file) sequences;
};

struct spool_file {
    struct spool *spool;
    struct arena *arena; /* holds the file itself */
    struct spool_label label;
    enum spool_mode mode;
    const char *final_path, *path; /* on disk; the same for a growing file */
    int descriptor;
    struct redact_filter *filter; /* NULL once it is sealed */
    struct spool_extent extent;
    struct error *failure;
};

struct error *spool_open(const char *folder, struct redactor *redactor, struct manifest *manifest,
                         struct spool **made) {
    struct disk_quota room;
    struct error *err = disk_quota_open(&room, folder);
    if (err)
        return err;
    AUTO_FREE char *path = xasprintf("%s/manifest.json", folder);
    int journal = open(path, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (journal < 0) {
        err = error_from_errno(errno, "it can't be written");
        disk_quota_release(&room);
        return err;
    }
    manifest_keep_journal(manifest, journal);
    *made = xmalloc(sizeof **made);
    **made = (struct spool){folder, redactor, manifest, room, .sequence_paths = interner_new()};
    return NULL;
}

void spool_release_reserve(struct spool *spool) {
    disk_quota_release(&spool->room);
}

void spool_free(struct spool *spool) {
    disk_quota_release(&spool->room);
    interner_free(spool->sequence_paths);
    vec_free(&spool->sequences);
    free(spool);
}

const char *spool_path(const struct spool *spool) {
    return spool->folder;
}

uint64_t spool_size(const struct spool *spool) {
    return spool->room.claimed;
}

void spool_set_limit(struct spool *spool, uint64_t most) {
    spool->room.max_bytes = most;
}

bool spool_is_half_full(const struct spool *spool) {
    return spool->room.max_bytes && spool->room.claimed > spool->room.max_bytes / 2;
}

bool spool_has_overflowed(const struct spool *spool) {
    return spool->room.exceeded;
}

/* Where that fails, the old journal goes on, and lists some files that are gone. */
static void restart_journal(struct spool *spool) {
    AUTO_FREE char *path = xasprintf("%s/manifest.json", spool->folder);
    AUTO_FREE char *draft = xasprintf("%s.part", path);
    int journal = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600);
    if (journal < 0)
        return;
    manifest_keep_journal(spool->manifest, journal);
    rename(draft, path);
}

/* With the folders around it that are empty then. */
static void remove_path(const struct spool *spool, const char *path) {
    unlink(path);
    AUTO_FREE char *folder = xstrdup(path);
    for (char *slash; (slash = strrchr(folder + strlen(spool->folder) + 1, '/'));) {
        *slash = '\0';
        if (rmdir(folder) != 0)
            break;
    }
}

struct removal {
    struct spool *spool;
    bool (*goes)(void *context, const cJSON *entry);
    void *context;
};

static bool remove_file(void *context, const cJSON *entry) {
    const struct removal *removal = context;
    if (!removal->goes(removal->context, entry))
        return false;
    AUTO_FREE char *path = xasprintf("%s/%s", removal->spool->folder, json_text(entry, "path"));
    remove_path(removal->spool, path);
    disk_quota_refund(&removal->spool->room, (uint64_t)json_number(entry, "size"));
    return true;
}

void spool_remove(struct spool *spool, bool (*goes)(void *context, const cJSON *entry), void *context) {
    manifest_remove(spool->manifest, "files", remove_file, &(struct removal){spool, goes, context});
    restart_journal(spool);
}

static bool is_before(void *limit, const cJSON *entry) {
    const char *text = json_text(entry, json_at(entry, "start") ? "start" : "time");
    int64_t time = 0;
    return timestamp_parse(bytes_of(text), &time) && time < *(int64_t *)limit;
}

void spool_remove_before(struct spool *spool, int64_t time) {
    static const char *const lists[] = {"failed", "absent", "notes"};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        manifest_remove(spool->manifest, lists[i], is_before, &time);
    spool_remove(spool, is_before, &time);
}

struct error *spool_read(const struct spool *spool, const char *path, struct stream **stream) {
    AUTO_FREE char *full = xasprintf("%s/%s", spool->folder, path);
    return stream_open(full, stream);
}

static struct error *extend(struct spool *spool, int descriptor, struct spool_extent *extent, struct bytes chunk) {
    struct error *err = disk_quota_claim(&spool->room, chunk.length);
    if (err)
        return err;
    size_t written = fd_write(descriptor, chunk);
    err = written < chunk.length ? error_from_errno(errno, "it can't be written") : NULL;
    sha256_update(&extent->hash, written, (const uint8_t *)chunk.data);
    extent->size += written;
    return err;
}

static struct error *take_redacted(void *context, struct bytes chunk) {
    struct spool_file *file = context;
    return extend(file->spool, file->descriptor, &file->extent, chunk);
}

/* A folder that can't be made shows when the file in it is opened. */
static void make_folders(const struct spool_file *file) {
    AUTO_FREE char *path = xstrdup(file->path);
    for (char *slash = path + strlen(file->spool->folder); (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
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
    file->path = mode == SPOOL_WHOLE ? arena_printf(arena, "%s.part", file->final_path) : file->final_path;
    file->filter = redact_filter_new(spool->redactor, take_redacted, file);
    sha256_init(&file->extent.hash);
    make_folders(file);
    file->descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file->descriptor < 0)
        file->failure = error_from_errno(errno, "it can't be written");
    return file;
}

struct spool_label *spool_label(struct spool_file *file) {
    return &file->label;
}

bool spool_write(struct spool_file *file, struct bytes chunk) {
    if (!file->failure)
        file->failure = redact_filter_write(file->filter, chunk);
    return !file->failure;
}

struct error *spool_seal(struct spool_file *file, struct stream **content) {
    AUTO(redact_filter) filter = TAKE(file->filter);
    if (filter && !file->failure)
        file->failure = redact_filter_finish(filter);
    if (file->failure)
        return error_new("%s", error_message(file->failure));
    return content ? stream_open(file->path, content) : NULL;
}

static void release(struct spool_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    redact_filter_cleanup(&file->filter);
    error_cleanup(&file->failure);
    arena_free(file->arena);
}

void spool_discard(struct spool_file *file) {
    if (!file)
        return;
    if (file->descriptor >= 0)
        remove_path(file->spool, file->path);
    disk_quota_refund(&file->spool->room, file->extent.size);
    release(file);
}

static cJSON *checksum_of(struct spool_extent extent) {
    uint8_t digest[SHA256_DIGEST_SIZE];
    char hex[2 * SHA256_DIGEST_SIZE + 1] = {0};
    sha256_finish(&extent.hash, digest);
    base16_encode_update(hex, sizeof digest, digest);
    return cJSON_CreateString(hex);
}

static void enter(struct spool *spool, const struct spool_label *label, struct spool_extent extent) {
    cJSON *entry = cJSON_CreateObject();
    json_add_text(entry, "path", label->path);
    json_add_text(entry, "target", label->target);
    json_add_text(entry, "kind", label->kind);
    cJSON_AddItemToObject(entry, "start", manifest_time(label->start));
    cJSON_AddItemToObject(entry, "duration_s", manifest_seconds(label->duration));
    cJSON_AddNumberToObject(entry, "size", (double)extent.size);
    cJSON_AddItemToObject(entry, "sha256", checksum_of(extent));
    cJSON_AddBoolToObject(entry, "derived", label->derived);
    manifest_put(spool->manifest, "files", "path", entry);
}

struct error *spool_keep(struct spool_file *file) {
    struct error *err = spool_seal(file, NULL);
    if (!err && rename(file->path, file->final_path) != 0)
        err = error_from_errno(errno, "it can't be written");
    if (err && (file->mode == SPOOL_WHOLE || file->extent.size == 0)) {
        spool_discard(file);
        return err;
    }
    enter(file->spool, &file->label, file->extent);
    release(file);
    return err;
}

/* Writes `piece` over whatever follows `*extent`, and moves that on. After a failure the file ends where it began. */
static struct error *copy_piece(const struct spool_file *file, struct stream *piece, struct spool_extent *extent) {
    int descriptor = open(file->final_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (descriptor < 0)
        return error_from_errno(errno, "it can't be written");
    lseek(descriptor, (off_t)extent->size, SEEK_SET);
    struct spool_extent longer = *extent;
    struct error *err = NULL;
    for (struct bytes chunk; !err && (chunk = stream_chunk(piece)).length;)
        err = extend(file->spool, descriptor, &longer, chunk);
    if (!err && !(err = stream_error(piece)))
        *extent = longer;
    if (ftruncate(descriptor, (off_t)extent->size) != 0 && !err)
        err = error_from_errno(errno, "it can't be written");
    close(descriptor);
    return err;
}

struct error *spool_append(struct spool_file *file, bool replace_last) {
    struct spool *spool = file->spool;
    struct appended_file *sequence =
        vec_at(&spool->sequences, interner_add(spool->sequence_paths, bytes_of(file->label.path)));
    if (!sequence->start) {
        sequence->start = file->label.start;
        sha256_init(&sequence->whole.hash);
        sequence->before_last = sequence->whole;
    }
    AUTO(stream) piece = NULL;
    struct error *err = spool_seal(file, &piece);
    if (!err) {
        if (replace_last) {
            disk_quota_refund(&spool->room, sequence->whole.size - sequence->before_last.size);
            sequence->whole = sequence->before_last;
        }
        sequence->before_last = sequence->whole;
        err = copy_piece(file, piece, &sequence->whole);
        file->label.duration = file->label.start - sequence->start;
        file->label.start = sequence->start;
        if (sequence->whole.size || replace_last)
            enter(spool, &file->label, sequence->whole);
    }
    spool_discard(file);
    return err;
}

static struct error *take_rewritten(void *context, struct bytes chunk) {
    struct spool_file *file = context;
    if (!file->failure)
        file->failure = take_redacted(file, chunk);
    return NULL;
}

static struct error *rewrite_file(struct spool *spool, struct redactor *redactor, cJSON *entry) {
    AUTO_FREE char *old_path = xasprintf("%s/%s", spool->folder, json_text(entry, "path"));
    AUTO_FREE char *path = redact_text(redactor, json_text(entry, "path"));
    AUTO(stream) in = NULL;
    struct error *err = stream_open(old_path, &in);
    if (err)
        return err;
    struct spool_file *file =
        spool_create(spool, (struct spool_label){.target = "", .path = path, .kind = ""}, SPOOL_WHOLE);
    /* A file that was kept although it is truncated gives the same error again, and is kept again. */
    error_free(redact_stream(redactor, in, take_rewritten, file));
    if (!file->failure && !(file->failure = stream_error(in)) && rename(file->path, file->final_path) != 0)
        file->failure = error_from_errno(errno, "it can't be written");
    if ((err = TAKE(file->failure))) {
        spool_discard(file);
        return err;
    }
    if (strcmp(old_path, file->final_path) != 0)
        remove_path(spool, old_path);
    disk_quota_refund(&spool->room, (uint64_t)json_number(entry, "size"));
    cJSON_ReplaceItemInObjectCaseSensitive(entry, "path", json_new_text(bytes_of(path)));
    cJSON_ReplaceItemInObjectCaseSensitive(entry, "size", cJSON_CreateNumber((double)file->extent.size));
    cJSON_ReplaceItemInObjectCaseSensitive(entry, "sha256", checksum_of(file->extent));
    release(file);
    return NULL;
}

static bool is_any(void *context, const cJSON *entry) {
    (void)context, (void)entry;
    return true;
}

struct error *spool_rewrite(struct spool *spool, struct redactor *redactor) {
    AUTO(cJSON) entries = alloc_check(cJSON_Duplicate(json_at(manifest_document(spool->manifest), "files"), true));
    manifest_remove(spool->manifest, "files", is_any, NULL);
    struct error *err = NULL;
    while (entries->child) {
        cJSON *entry = cJSON_DetachItemViaPointer(entries, entries->child);
        if (!err && (err = rewrite_file(spool, redactor, entry)))
            err = error_wrap(err, "%s", json_text(entry, "path"));
        manifest_put(spool->manifest, "files", "path", entry);
    }
    restart_journal(spool);
    return err;
}
