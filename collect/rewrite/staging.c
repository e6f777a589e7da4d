#include "rewrite/staging.h"

#include <fcntl.h>
#include <nettle/base16.h>

#include "archive/pack.h"
#include "base/limit.h"
#include "io/sha256.h"
#include "os/fd.h"

struct staging_writer {
    struct staging *staging;
    struct sha256_ctx hash;
};

struct error *staging_open(struct staging *staging, const char *prefix) {
    *staging = (struct staging){.arena = arena_new()};
    char *path = arena_printf(staging->arena, "%s.XXXXXX", prefix);
    staging->fd = mkostemp(path, O_CLOEXEC);
    if (staging->fd < 0)
        return error_from_errno(errno, "no file can be made beside %s", prefix);
    unlink(path);
    return NULL;
}

void staging_release(struct staging *staging) {
    if (staging->fd >= 0)
        close(staging->fd);
    vec_free(&staging->files);
    arena_free(staging->arena);
}

static struct error *append(struct staging *staging, struct bytes chunk) {
    if (staging->size + chunk.length > limit_value(LIMIT_REDACTED_SIZE))
        return limit_error(LIMIT_REDACTED_SIZE, "the copy would be too large");
    if (fd_write(staging->fd, chunk) < chunk.length)
        return error_from_errno(errno, "its redacted copy can't be written");
    staging->size += chunk.length;
    return NULL;
}

static struct error *on_redacted(void *context, struct bytes chunk) {
    struct staging_writer *writer = context;
    struct error *err = append(writer->staging, chunk);
    writer->staging->write_failed = err != NULL;
    if (!err)
        sha256_update(&writer->hash, chunk.length, (const uint8_t *)chunk.data);
    return err;
}

struct error *staging_add(struct staging *staging, struct redactor *redactor, struct staging_input input) {
    struct staged_file file = {
        .path = arena_copy(staging->arena, bytes_of(input.path)), .modified = input.modified, .offset = staging->size};
    struct staging_writer writer = {.staging = staging};
    sha256_init(&writer.hash);
    struct error *err;
    if (input.compress)
        err = redact_stream_to_gzip(redactor, input.content, on_redacted, &writer);
    else
        err = redact_stream(redactor, input.content, on_redacted, &writer);

    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_finish(&writer.hash, digest);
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

static struct error *read_staged(void *state, char *buffer, size_t size, size_t *length) {
    struct staging_reader *reader = state;
    if (reader->left == 0)
        return NULL;
    ssize_t result = pread(reader->fd, buffer, MIN(size, reader->left), (off_t)reader->offset);
    if (result <= 0)
        return error_from_errno(result < 0 ? errno : EIO, "the temporary file can't be read");
    *length = (size_t)result;
    reader->offset += *length;
    reader->left -= *length;
    return NULL;
}

struct stream *staging_stream(const struct staging *staging, const struct staged_file *file) {
    static const struct stream_source source = {.read = read_staged, .close = free};
    if (file->replacement.data)
        return stream_from_bytes(file->replacement);
    struct staging_reader *reader = xmalloc(sizeof *reader);
    *reader = (struct staging_reader){staging->fd, file->offset, file->size};
    return stream_new(&source, reader);
}

struct error *staging_read(const struct staging *staging, const struct staged_file *file, redact_sink *sink,
                           void *context) {
    AUTO(stream) in = staging_stream(staging, file);
    for (struct bytes chunk = stream_chunk(in); chunk.length; chunk = stream_chunk(in)) {
        struct error *err = sink(context, chunk);
        if (err)
            return err;
    }
    return stream_error(in);
}

static struct error *pack_file(const struct staging *staging, const struct staged_file *file, struct pack *pack) {
    AUTO(stream) content = staging_stream(staging, file);
    uint64_t size = file->replacement.data ? file->replacement.length : file->size;
    return pack_add_with_time(pack, file->path, file->modified, content, size);
}

struct error *staging_pack(const struct staging *staging, int fd) {
    AUTO(pack) pack = pack_new(fd, NULL, 0);
    struct error *err = NULL;
    vec_each(file, &staging->files) {
        if (!err && file->replacement.data)
            err = pack_file(staging, file, pack);
    }
    vec_each(file, &staging->files) {
        if (!err && !file->replacement.data)
            err = pack_file(staging, file, pack);
    }
    if (!err)
        err = pack_finish(pack);
    if (err && pack_errnum(pack)) {
        error_free(err);
        return error_from_errno(pack_errnum(pack), "it can't be written");
    }
    return err;
}
