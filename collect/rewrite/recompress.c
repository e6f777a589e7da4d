#include "rewrite/recompress.h"

#include "io/gzip.h"
#include "redact/redact.h"

/* Returns the length of the path's compression extension, or 0. */
static size_t extension_length(const char *path) {
    static const char *const extensions[] = {".gz", ".zst", ".xz", ".bz2"};
    for (size_t i = 0; i < COUNT_OF(extensions); i++) {
        if (bytes_ends_with(bytes_of(path), extensions[i]))
            return strlen(extensions[i]);
    }
    return 0;
}

char *recompress_name(const struct walk_file *file) {
    size_t length = extension_length(file->path);
    if (length == 0)
        return xstrdup(file->path);
    return xasprintf("%.*s.gz", (int)(strlen(file->path) - length), file->path);
}

bool recompress_is_needed(const struct walk_file *file) {
    enum { HEAD_SIZE = 512, MAX_COMPARED_SIZE = 4 << 20 };
    if (extension_length(file->path))
        return true;
    if (!redact_is_profile(bytes_prefix(stream_peek(file->content, HEAD_SIZE), HEAD_SIZE)))
        return false;
    /* A profile's name does not say whether it is gzipped. It was not if its content is as long as the stored file. */
    return file->size > MAX_COMPARED_SIZE || stream_peek(file->content, file->size + 1).length != file->size;
}

struct recompressor {
    struct stream *plain;
    struct gzip_writer *gzip;
    struct buffer compressed;
    size_t offset; /* how much of `compressed` has been read */
    bool is_finished;
};

static void compress_next_chunk(struct recompressor *recompressor) {
    buffer_set_length(&recompressor->compressed, 0);
    recompressor->offset = 0;
    struct bytes chunk = stream_chunk(recompressor->plain);
    if (chunk.length > 0) {
        gzip_writer_add(recompressor->gzip, chunk, &recompressor->compressed);
        return;
    }
    AUTO(error) err = stream_error(recompressor->plain);
    if (err)
        gzip_writer_finish_truncated(recompressor->gzip, &recompressor->compressed);
    else
        gzip_writer_finish(recompressor->gzip, &recompressor->compressed);
    recompressor->is_finished = true;
}

static struct error *read_compressed(void *state, char *buffer, size_t size, size_t *length) {
    struct recompressor *recompressor = state;
    while (recompressor->offset == recompressor->compressed.length) {
        if (recompressor->is_finished)
            return stream_error(recompressor->plain);
        compress_next_chunk(recompressor);
    }
    *length = MIN(size, recompressor->compressed.length - recompressor->offset);
    memcpy(buffer, recompressor->compressed.data + recompressor->offset, *length);
    recompressor->offset += *length;
    return NULL;
}

static void free_recompressor(void *state) {
    struct recompressor *recompressor = state;
    gzip_writer_free(recompressor->gzip);
    buffer_free(&recompressor->compressed);
    free(recompressor);
}

struct stream *recompress_stream(const struct walk_file *file) {
    static const struct stream_source source = {.read = read_compressed, .close = free_recompressor};
    if (!recompress_is_needed(file))
        return NULL;
    struct recompressor *recompressor = xcalloc(1, sizeof *recompressor);
    recompressor->plain = file->content;
    recompressor->gzip = gzip_writer_new(GZIP_LOW_MEMORY);
    return stream_new(&source, recompressor);
}
