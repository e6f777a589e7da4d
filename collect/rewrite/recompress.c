#include "rewrite/recompress.h"

#include <isa-l/igzip_lib.h>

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
    struct isal_zstream isal;
    uint8_t workspace[ISAL_DEF_LVL1_SMALL];
};

static struct error *read_compressed(void *state, char *buffer, size_t size, size_t *length) {
    enum { MAX_CHUNK = 1 << 20 }; /* ISA-L's lengths have 32 bits */
    struct recompressor *recompressor = state;
    struct isal_zstream *isal = &recompressor->isal;
    size = MIN(size, MAX_CHUNK);
    while (*length == 0 && isal->internal_state.state != ZSTATE_END) {
        struct bytes input = bytes_prefix(stream_peek(recompressor->plain, 1), MAX_CHUNK);
        AUTO(error) err = NULL;
        if (input.length == 0)
            err = stream_error(recompressor->plain);
        isal->next_in = (uint8_t *)input.data;
        isal->avail_in = (uint32_t)input.length;
        isal->end_of_stream = input.length == 0 && !err;
        isal->flush = err ? SYNC_FLUSH : NO_FLUSH;
        isal->next_out = (uint8_t *)buffer;
        isal->avail_out = (uint32_t)size;
        isal_deflate(isal);
        stream_skip(recompressor->plain, input.length - isal->avail_in);
        *length = size - isal->avail_out;
        bool is_flushed = isal->avail_out > 0;
        if (err && is_flushed)
            return TAKE(err);
    }
    return NULL;
}

struct stream *recompress_stream(const struct walk_file *file) {
    static const struct stream_source source = {.read = read_compressed, .close = free};
    if (!recompress_is_needed(file))
        return NULL;
    struct recompressor *recompressor = xcalloc(1, sizeof *recompressor);
    recompressor->plain = file->content;
    isal_deflate_init(&recompressor->isal);
    recompressor->isal.gzip_flag = IGZIP_GZIP;
    recompressor->isal.level = 1;
    recompressor->isal.level_buf = recompressor->workspace;
    recompressor->isal.level_buf_size = sizeof recompressor->workspace;
    return stream_new(&source, recompressor);
}
