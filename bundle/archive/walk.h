/* bundle/archive: containers of files.
 *
 * This header visits every file in an input, whatever it is packed in. It descends into folders, into archives and
 * compression (unpack.h), and into the output of `kubectl cluster-info dump` (cluster_dump.h). input_limits.h guards
 * against decompression bombs, and pack.h writes an archive.
 *
 * Nothing is extracted to disk, and no link is followed. If the input exceeds a limit on its size or on memory, the
 * walk ends and reports that as damage. */
#pragma once

#include "io/stream.h"

struct walk_file {
    const char *path; /* with forward slashes; an archive inside another counts as a folder */
    uint64_t size;    /* as stored; also 0 if it is not known in advance */
    int64_t modified; /* 0 if unknown */
    bool loose;       /* it is the input itself */
    /* The decompressed content, which the visitor need not read to the end. If it is NULL, `skip_reason` says why. */
    struct stream *content;
    const char *skip_reason;
    struct stream *stored;          /* the stream that `content` is decompressed from, or `content` itself */
    struct stream_counter *counter; /* observes `stored`, for walk_digest */
    /* The whole of `stored`, if `content` is its gzip decompression and it fits `max_gzip_buffer`; otherwise empty. */
    struct bytes gzip;
};

struct walk_options {
    /* Returns false to end the walk. */
    bool (*visit)(void *context, const struct walk_file *file);
    /* Optional. Called for a file, folder or archive that could not be read to its end. */
    void (*damage)(void *context, const char *path, const char *message);
    /* Optional. Called after the last file, while the input's limits are still in use. */
    void (*finish)(void *context);
    void *context;
    bool full_paths;          /* prefix paths with the input's own, to keep those of several inputs apart */
    bool split_cluster_dumps; /* treat the output of `kubectl cluster-info dump` as a folder */
    const char *open_path;    /* Optional. What walk_input opens; its `path` is then used only as a name. */
    size_t max_gzip_buffer;   /* Optional. A gzip file in a folder or archive up to this size is read whole first. */
    /* Optional. Decides from a file's path and size whether to hash it as it is read. */
    bool (*wants_digest)(void *context, const struct walk_file *file);
};

enum { WALK_DIGEST_BYTES = 32 };

/* Reads the file to its end, and computes the SHA-256 of it as stored. A visitor calls this when it is done with the
 * content. Returns false if `wants_digest` declined the file, or if it could not be read. */
bool walk_digest(const struct walk_file *file, uint8_t digest[WALK_DIGEST_BYTES]);

/* `path` is a folder, a file or "-". The error names it, and says why it could not be opened. */
struct error *walk_input(const struct walk_options *options, const char *path) MUST_USE;

/* Like walk_input, for a file that is already open. */
void walk_opened(const struct walk_options *options, const char *path, struct stream *in);

/* Opens a file or "-". */
struct error *walk_open(const char *path, struct stream **in) MUST_USE;

/* Returns "standard input" for "-", and otherwise `path`. */
const char *walk_input_name(const char *path);
