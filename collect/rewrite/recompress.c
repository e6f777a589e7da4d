#include "rewrite/recompress.h"

#include <isa-l/igzip_lib.h>

#include "redact/stages/stage.h"

enum { STEP = 1 << 20 }; /* ISA-L counts in 32 bits */

struct recompressor {
    struct stream *plain;
    struct isal_zstream isal;
    uint8_t workspace[ISAL_DEF_LVL1_SMALL];
};

/* The length of a compression's ending, or 0. */
static size_t ending_length(const char *path) {
    static const char *const endings[] = {".gz", ".zst", ".xz", ".bz2"};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (bytes_ends_with(bytes_of(path), endings[i]))
            return strlen(endings[i]);
    }
    return 0;
}

char *recompress_name(const struct walk_file *file) {
    size_t ending = ending_length(file->path);
    return xasprintf("%.*s%s", (int)(strlen(file->path) - ending), file->path, ending ? ".gz" : "");
}

/* A profile is gzipped without its name saying so, unless its content is just as long as the file. */
static bool was_compressed(const struct walk_file *file) {
    enum { HEAD = 512, LARGEST_COMPARED = 4 << 20 };
    if (ending_length(file->path))
        return true;
    return pprof_stage_matches(bytes_prefix(stream_peek(file->content, HEAD), HEAD)) &&
           (file->size > LARGEST_COMPARED || stream_peek(file->content, file->size + 1).length != file->size);
}

static struct error *repack(void *state, char *into, size_t room, size_t *length) {
    struct recompressor *repacker = state;
    struct isal_zstream *isal = &repacker->isal;
    while (*length == 0 && isal->internal_state.state != ZSTATE_END) {
        struct bytes ahead = bytes_prefix(stream_peek(repacker->plain, 1), STEP);
        AUTO(error) err = ahead.length ? NULL : stream_error(repacker->plain);
        isal->next_in = (uint8_t *)ahead.data;
        isal->avail_in = (uint32_t)ahead.length;
        isal->end_of_stream = !ahead.length && !err;
        isal->flush = err ? SYNC_FLUSH : NO_FLUSH;
        isal->next_out = (uint8_t *)into;
        isal->avail_out = (uint32_t)MIN(room, STEP);
        isal_deflate(isal);
        stream_skip(repacker->plain, ahead.length - isal->avail_in);
        *length = MIN(room, STEP) - isal->avail_out;
        if (err && isal->avail_out)
            return TAKE(err);
    }
    return NULL;
}

struct stream *recompress_stream(const struct walk_file *file) {
    static const struct stream_source source = {.read = repack, .close = free};
    if (!was_compressed(file))
        return NULL;
    struct recompressor *repacker = xcalloc(1, sizeof *repacker);
    repacker->plain = file->content;
    isal_deflate_init(&repacker->isal);
    repacker->isal.gzip_flag = IGZIP_GZIP;
    repacker->isal.level = 1;
    repacker->isal.level_buf = repacker->workspace;
    repacker->isal.level_buf_size = sizeof repacker->workspace;
    return stream_new(&source, repacker);
}
