/* Counts the bytes of one input as they are read, and enforces the limits on its size, its compression ratio and
 * memory. It can also hash a stream. Once a limit is exceeded, every stream of that input ends with the same error. */
#pragma once

#include <nettle/sha2.h>

#include "io/stream.h"

/* The totals of one input. It starts zeroed. */
struct input_limits {
    uint64_t stored, expanded;
    struct error *error; /* the owner of this struct frees it */
};

enum byte_origin {
    BYTES_STORED,          /* read from a file or a pipe */
    BYTES_EXPANDED,        /* produced by a decompressor */
    BYTES_ALREADY_COUNTED, /* part of another counted stream, as a file in a tar is */
};

/* The observer of one stream. It must live as long as the stream is read. */
struct stream_counter {
    struct input_limits *limits;
    enum byte_origin origin;
    bool hashing;
    struct sha256_ctx hash;
};

/* Counts `size` expanded bytes in advance. Returns false, and counts nothing, if they would exceed a limit. */
bool input_limits_reserve(struct input_limits *limits, uint64_t size);

/* Starts counting `stream`. Nothing may have been consumed from it yet. */
void input_limits_watch(struct stream_counter *counter, struct stream *stream);

/* Reads the stream of a hashing counter to its end, and computes its SHA-256. Returns false on a read error. */
bool input_limits_digest(struct stream_counter *counter, struct stream *stream, uint8_t digest[SHA256_DIGEST_SIZE]);
