/* Visits each file in an input, whatever it is packed in. Nothing is extracted to disk, and no link is followed.
 * A walk ends, and says so as damage, where the input passes a limit on its size or on memory. */
#pragma once

#include "io/stream.h"

struct walk_file {
    const char *path; /* with forward slashes; an archive inside another counts as a folder */
    uint64_t size;    /* as stored; 0 also where it is not known ahead */
    int64_t modified; /* 0: unknown */
    bool loose;       /* it is the input itself */
    /* Already inflated, and the visitor may stop reading it at any point. If it is NULL, `refusal` says why. */
    struct stream *content;
    const char *skip_reason;
    struct stream *stored;          /* what `content` is inflated from, or `content` itself */
    struct stream_counter *counter; /* on `stored`, for walk_digest */
};

struct walk_options {
    /* Returns false to end the walk. */
    bool (*visit)(void *context, const struct walk_file *file);
    /* Optional. Hears of a file, folder or archive that could not be read to its end. */
    void (*damage)(void *context, const char *path, const char *message);
    void *context;
    bool full_paths;          /* paths start with the input's own, which keeps those of several inputs apart */
    bool split_cluster_dumps; /* the output of `kubectl cluster-info dump` counts as a folder */
    const char *open_path;    /* Optional. What walk_input opens; its path is then only a name. */
    /* Optional. Whether to hash a file as it passes, judged by its path and size. */
    bool (*wants_digest)(void *context, const struct walk_file *file);
};

enum { WALK_DIGEST_BYTES = 32 };

/* For a visitor that is done with the content: reads the file to its end, and gives the SHA-256 of it as stored.
 * False if that was not wanted, or the end can't be reached. */
bool walk_digest(const struct walk_file *file, uint8_t digest[WALK_DIGEST_BYTES]);

/* `path` is a folder, a file or "-". The error names it, and says why it could not be opened. */
struct error *walk_input(const struct walk_options *walk, const char *path) MUST_USE;

/* The same, for an input that is open already. */
void walk_opened(const struct walk_options *walk, const char *path, struct stream *in);

/* Opens a file or "-". */
struct error *walk_open(const char *path, struct stream **in) MUST_USE;

/* "standard input" for "-", else `path`. */
const char *walk_input_name(const char *path);
