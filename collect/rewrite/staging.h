/* Holds redacted files until they can be packed. A tar header needs the file's size, and the manifest, which comes
 * first, needs every checksum. So the files are concatenated in one unlinked temporary file: nothing is left behind,
 * and no name from the input is ever used as a path. */
#pragma once

#include <nettle/sha2.h>

#include "base/arena.h"
#include "base/vec.h"
#include "io/stream.h"
#include "redact/redact.h"

struct staged_file {
    const char *path;
    int64_t modified;
    uint64_t offset, size; /* in the temporary file */
    char sha256[2 * SHA256_DIGEST_SIZE + 1];
    struct bytes replacement; /* if `data` is set, this is the content, and the file is packed before the others */
};

struct staging {
    struct arena *arena;
    int fd;
    uint64_t size;
    bool write_failed; /* the temporary file could not be written, so nothing more can be added */
    VEC(struct staged_file) files;
};

struct staging_input {
    const char *path;
    int64_t modified;
    struct stream *content;
    bool compress; /* store it as gzip */
};

/* Creates the temporary file as `prefix`.XXXXXX. Call staging_release even if this fails. */
struct error *staging_open(struct staging *staging, const char *prefix) MUST_USE;
void staging_release(struct staging *staging);

/* Redacts a file and appends it. After an error, the part before the error is kept, if there is one. */
struct error *staging_add(struct staging *staging, struct redactor *redactor, struct staging_input input) MUST_USE;

struct stream *staging_stream(const struct staging *staging, const struct staged_file *file);

/* Passes the file's content to `sink`. */
struct error *staging_read(const struct staging *staging, const struct staged_file *file, redact_sink *sink,
                           void *context) MUST_USE;

/* Writes all files to `fd` as a .tar.gz, with their original modification times. */
struct error *staging_pack(const struct staging *staging, int fd) MUST_USE;
