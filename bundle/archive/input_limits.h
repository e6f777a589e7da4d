/* Holds one input to the limits on its size, its expansion and memory, as its bytes pass, and takes checksums on the
 * way. Once a limit is passed, every stream that the meter watches ends with that refusal. */
#pragma once

#include <nettle/sha2.h>

#include "io/stream.h"

/* A zeroed one is ready. */
struct input_limits {
    uint64_t stored, expanded;
    struct error *error; /* its owner frees it */
};

enum byte_origin {
    BYTES_STORED,          /* read from a file or a pipe */
    BYTES_EXPANDED,        /* made by a decompressor */
    BYTES_ALREADY_COUNTED, /* a part of what is counted already, as a file in a tar is */
};

/* One stream's connection to a meter. It must last as long as the stream is read. */
struct stream_counter {
    struct input_limits *limits;
    enum byte_origin origin;
    bool hashing;
    struct sha256_ctx hash;
};

/* Nothing may have been taken from `stream` yet. */
void input_limits_watch(struct stream_counter *tap, struct stream *stream);

/* Reads a hashing tap's stream to its end. False if that could not be reached. */
bool input_limits_digest(struct stream_counter *tap, struct stream *stream, uint8_t digest[SHA256_DIGEST_SIZE]);
