#include "rewrite/staging.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <nettle/base16.h>

#include "base/limit.h"
#include "base/timestamp.h"
#include "io/sha256.h"
#include "os/fd.h"

struct staging_writer {
    struct staging *staging;
    struct sha256_ctx hash;
};

struct error *staging_open(struct staging *staging, const char *near) {
    *staging = (struct staging){.arena = arena_new()};
    char *path = arena_printf(staging->arena, "%s.XXXXXX", near);
    if ((staging->fd = mkostemp(path, O_CLOEXEC)) < 0)
        return error_from_errno(errno, "no file can be made beside %s", near);
    unlink(path);
    return NULL;
}

void staging_release(struct staging *staging) {
    if (staging->fd >= 0)
        close(staging->fd);
    vec_free(&staging->files);
    arena_free(staging->arena);
}

static struct error *take_redacted(void *context, struct bytes chunk) {
    struct staging_writer *adding = context;
    struct staging *staging = adding->staging;
    staging->write_failed = true;
    if (staging->size + chunk.length > limit_value(LIMIT_REDACTED_SIZE))
        return limit_error(LIMIT_REDACTED_SIZE, "the copy would be too large");
    if (fd_write(staging->fd, chunk) < chunk.length)
        return error_from_errno(errno, "its redacted copy can't be written");
    staging->write_failed = false;
    staging->size += chunk.length;
    sha256_update(&adding->hash, chunk.length, (const uint8_t *)chunk.data);
    return NULL;
}

struct error *staging_add(struct staging *staging, struct redactor *redactor, const char *path, int64_t modified,
                          struct stream *content) {
    struct staged_file file = {
        .path = arena_copy(staging->arena, bytes_of(path)), .modified = modified, .offset = staging->size};
    struct staging_writer adding = {.staging = staging};
    sha256_init(&adding.hash);
    struct error *err = redact_stream(redactor, content, take_redacted, &adding);

    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_finish(&adding.hash, digest);
    base16_encode_update(file.sha256, sizeof digest, digest);
    file.size = staging->size - file.offset;
    if (file.size || !err)
        vec_push(&staging->files, file);
    return err;
}

struct staging_reader {
    int fd;
    uint64_t offset, left;
};

static struct error *read_part(void *state, char *into, size_t room, size_t *length) {
    struct staging_reader *reading = state;
    if (reading->left == 0)
        return NULL;
    ssize_t got = pread(reading->fd, into, MIN(room, reading->left), (off_t)reading->offset);
    if (got <= 0)
        return error_from_errno(got ? errno : EIO, "the temporary file can't be read");
    *length = (size_t)got;
    reading->offset += *length;
    reading->left -= *length;
    return NULL;
}

struct stream *staging_stream(const struct staging *staging, const struct staged_file *file) {
    static const struct stream_source source = {.read = read_part, .close = free};
    if (file->replacement.data)
        return stream_from_bytes(file->replacement);
    struct staging_reader *reading = xmalloc(sizeof *reading);
    *reading = (struct staging_reader){staging->fd, file->offset, file->size};
    return stream_new(&source, reading);
}

struct error *staging_read(const struct staging *staging, const struct staged_file *file, redact_sink *sink,
                           void *context) {
    AUTO(stream) in = staging_stream(staging, file);
    struct error *err = NULL;
    for (struct bytes chunk; !err && (chunk = stream_chunk(in)).length;)
        err = sink(context, chunk);
    return err ? err : stream_error(in);
}

static struct error *check_tar(struct archive *tar, bool succeeded) {
    return succeeded ? NULL : error_from_errno(archive_errno(tar), "it can't be written");
}

static struct error *write_content(void *tar, struct bytes chunk) {
    return check_tar(tar, archive_write_data(tar, chunk.data, chunk.length) >= 0);
}

static struct error *pack_file(const struct staging *staging, const struct staged_file *file, struct archive *tar) {
    struct archive_entry *entry = alloc_check(archive_entry_new());
    archive_entry_copy_pathname(entry, file->path);
    archive_entry_set_mtime(entry, file->modified / SECOND, 0);
    archive_entry_set_size(entry, (la_int64_t)(file->replacement.data ? file->replacement.length : file->size));
    archive_entry_set_mode(entry, AE_IFREG | 0600);
    struct error *err = check_tar(tar, archive_write_header(tar, entry) >= ARCHIVE_WARN);
    archive_entry_free(entry);
    return err ? err : staging_read(staging, file, write_content, tar);
}

struct error *staging_pack(const struct staging *staging, int descriptor) {
    struct archive *tar = alloc_check(archive_write_new());
    archive_write_set_format_pax_restricted(tar);
    archive_write_add_filter_gzip(tar);
    archive_write_set_bytes_in_last_block(tar, 1);
    struct error *err = check_tar(tar, archive_write_open_fd(tar, descriptor) == ARCHIVE_OK);
    for (int replaced = 1; replaced >= 0; replaced--) {
        vec_each(file, &staging->files) {
            if (!err && (file->replacement.data != NULL) == replaced)
                err = pack_file(staging, file, tar);
        }
    }
    if (!err)
        err = check_tar(tar, archive_write_close(tar) == ARCHIVE_OK);
    archive_write_free(tar);
    return err;
}
