/* Redacted files on their way into an archive. A tar header needs a file's size and a manifest every checksum, so
 * they wait in one nameless temporary file: nothing is left behind, and no name from the input touches the disk. */
#pragma once

#include <nettle/sha2.h>

#include "base/arena.h"
#include "base/vec.h"
#include "io/stream.h"
#include "redact/redact.h"

struct staged_file {
    const char *path;
    int64_t modified;
    uint64_t offset, size;
    char sha256[2 * SHA256_DIGEST_SIZE + 1];
    struct bytes replacement; /* written in its place and ahead of the others, if `data` is set */
};

struct staging {
    struct arena *arena;
    int fd;
    uint64_t size;
    bool write_failed; /* the temporary file could not be written, so nothing more can be added */
    VEC(struct staged_file) files;
};

/* The temporary file is made beside `near`. Release the staging after a failure too. */
struct error *staging_open(struct staging *staging, const char *near) MUST_USE;
void staging_release(struct staging *staging);

/* After an error, what came before it is kept, if there was anything. */
struct error *staging_add(struct staging *staging, struct redactor *redactor, const char *path, int64_t modified,
                          struct stream *content) MUST_USE;

struct stream *staging_stream(const struct staging *staging, const struct staged_file *file);

struct error *staging_read(const struct staging *staging, const struct staged_file *file, redact_sink *sink,
                           void *context) MUST_USE;

/* Writes all files as a gzipped tar, each with the time that it had. */
struct error *staging_pack(const struct staging *staging, int descriptor) MUST_USE;
