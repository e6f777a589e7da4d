#include "archive/input_limits.h"

#include "base/limit.h"
#include "base/memory_limit.h"
#include "io/sha256.h"

/* This is added to the stored size for the ratio, because a small input can legitimately compress very well. */
enum { RATIO_GRACE_BYTES = 256 << 10 };

static struct error *check_limits(const struct input_limits *limits) {
    if (MAX(limits->stored, limits->expanded) > limit_value(LIMIT_INPUT_SIZE))
        return limit_error(LIMIT_INPUT_SIZE, "the input is too large when unpacked");
    if (limits->expanded / limit_value(LIMIT_RATIO) > limits->stored + RATIO_GRACE_BYTES)
        return limit_error(LIMIT_RATIO, "the input unpacks to too many times its size");
    return memory_limit_check(0);
}

bool input_limits_reserve(struct input_limits *limits, uint64_t size) {
    struct input_limits after = {.stored = limits->stored, .expanded = limits->expanded + size};
    AUTO(error) err = check_limits(&after);
    if (err || limits->error)
        return false;
    limits->expanded = after.expanded;
    return true;
}

static struct error *count_chunk(void *context, struct bytes chunk) {
    struct stream_counter *counter = context;
    struct input_limits *limits = counter->limits;
    if (counter->origin == BYTES_STORED)
        limits->stored += chunk.length;
    else if (counter->origin == BYTES_EXPANDED)
        limits->expanded += chunk.length;
    if (counter->hashing)
        sha256_update(&counter->hash, chunk.length, (const uint8_t *)chunk.data);
    if (!limits->error)
        limits->error = check_limits(limits);
    return error_copy(limits->error);
}

void input_limits_watch(struct stream_counter *counter, struct stream *stream) {
    if (counter->hashing)
        sha256_init(&counter->hash);
    stream_set_observer(stream, count_chunk, counter);
}

bool input_limits_digest(struct stream_counter *counter, struct stream *stream, uint8_t digest[SHA256_DIGEST_SIZE]) {
    stream_drain(stream);
    sha256_finish(&counter->hash, digest);
    AUTO(error) err = stream_error(stream);
    return !err;
}
