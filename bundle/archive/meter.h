/* Holds one input to the limits on its size, its expansion and memory, as its bytes pass, and takes checksums on the
 * way. Once a limit is passed, every stream that the meter watches ends with that refusal. */
#pragma once

#include <nettle/sha2.h>

#include "base/stream.h"

/* A zeroed one is ready. */
struct meter {
    uint64_t stored, expanded;
    struct error *refusal; /* its owner frees it */
};

enum meter_origin {
    METER_STORED,   /* read from a file or a pipe */
    METER_EXPANDED, /* made by a decompressor */
    METER_COUNTED,  /* a part of what is counted already, as a file in a tar is */
};

/* One stream's connection to a meter. It must last as long as the stream is read. */
struct meter_tap {
    struct meter *meter;
    enum meter_origin origin;
    bool hashing;
    struct sha256_ctx hash;
};

/* Nothing may have been taken from `stream` yet. */
void meter_watch(struct meter_tap *tap, struct stream *stream);

/* Reads a hashing tap's stream to its end. False if that could not be reached. */
bool meter_digest(struct meter_tap *tap, struct stream *stream, uint8_t digest[SHA256_DIGEST_SIZE]);
