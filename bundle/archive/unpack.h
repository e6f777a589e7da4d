/* Detects compression and archives from their content, and reads them as streams. `in` is always borrowed. */
#pragma once

#include "io/stream.h"

/* Returns a stream that decompresses gzip, zstd, xz or bzip2 data, or NULL if `in` is none of those. */
struct stream *unpack_decompress(struct stream *in);

/* Whether `in` starts with a tar or zip header. */
bool unpack_is_archive(struct stream *in);

struct unpack;

struct unpack *unpack_new(struct stream *in);
void unpack_free(struct unpack *unpack);
DEFINE_AUTO(unpack, unpack_free)

/* `path` is valid until the next entry. */
struct unpack_entry {
    const char *path;
    uint64_t size;
    int64_t modified;
    bool regular, folder, encrypted;
    bool compressed; /* individually, as in a zip */
};

/* Moves to the next entry. Returns false at the end. */
bool unpack_next(struct unpack *unpack, struct unpack_entry *entry);

/* A stream of the current entry's content. The caller frees it before the next entry. */
struct stream *unpack_content(struct unpack *unpack);

/* Call this after the last entry. It returns what was wrong with the archive, or NULL. */
struct error *unpack_finish(struct unpack *unpack) MUST_USE;
