#include "archive/input_limits.h"

#include "base/limit.h"
#include "base/memory_limit.h"
#include "io/sha256.h"

/* Every input counts as this much larger, because a small one may well be all repetition. */
enum { RATIO_GRACE_BYTES = 256 << 10 };

static struct error *judge(const struct input_limits *meter) {
    if (MAX(meter->stored, meter->expanded) > limit_value(LIMIT_INPUT_SIZE))
        return limit_error(LIMIT_INPUT_SIZE, "the input is too large when unpacked");
    if (meter->expanded / limit_value(LIMIT_RATIO) > meter->stored + RATIO_GRACE_BYTES)
        return limit_error(LIMIT_RATIO, "the input unpacks to too many times its size");
    return memory_limit_check(0);
}

static struct error *pass(void *context, struct bytes arrived) {
    struct stream_counter *tap = context;
    struct input_limits *meter = tap->limits;
    meter->stored += tap->origin == BYTES_STORED ? arrived.length : 0;
    meter->expanded += tap->origin == BYTES_EXPANDED ? arrived.length : 0;
    if (tap->hashing)
        sha256_update(&tap->hash, arrived.length, (const uint8_t *)arrived.data);
    if (!meter->error)
        meter->error = judge(meter);
    return meter->error ? error_new("%s", error_message(meter->error)) : NULL;
}

void input_limits_watch(struct stream_counter *tap, struct stream *stream) {
    if (tap->hashing)
        sha256_init(&tap->hash);
    stream_set_observer(stream, pass, tap);
}

bool input_limits_digest(struct stream_counter *tap, struct stream *stream, uint8_t digest[SHA256_DIGEST_SIZE]) {
    stream_drain(stream);
    sha256_finish(&tap->hash, digest);
    AUTO(error) err = stream_error(stream);
    return !err;
}
