/* Compression and archives, known by their content and read as streams. Each object borrows its `in`. */
#pragma once

#include "io/stream.h"

/* The content of gzip, zstd, xz or bzip2 data; NULL if `in` starts with none of them. */
struct stream *unpack_decompress(struct stream *in);

/* Whether `in` starts as a tar or zip file does. */
bool unpack_is_archive(struct stream *in);

struct unpack;

struct unpack *unpack_new(struct stream *in);
void unpack_free(struct unpack *unpack);
DEFINE_AUTO(unpack, unpack_free)

/* Borrowed until the next entry. */
struct unpack_entry {
    const char *path;
    uint64_t size;
    int64_t modified;
    bool regular, folder, encrypted;
    bool compressed; /* by itself, as in a zip */
};

/* Moves to the next entry. False at the end. */
bool unpack_next(struct unpack *unpack, struct unpack_entry *entry);

/* The present entry's content. The caller frees it before moving on. */
struct stream *unpack_content(struct unpack *unpack);

/* After the last entry: what was wrong with the archive, or NULL. */
struct error *unpack_finish(struct unpack *unpack) MUST_USE;
