#include "archive/meter.h"

#include "base/limit.h"
#include "base/memory.h"
#include "base/sha256.h"

/* Every input counts as this much larger, because a small one may well be all repetition. */
enum { RATIO_GRACE_BYTES = 256 << 10 };

static struct error *judge(const struct meter *meter) {
    if (MAX(meter->stored, meter->expanded) > limit_value(LIMIT_ON_INPUT_SIZE))
        return limit_error(LIMIT_ON_INPUT_SIZE, "the input is too large when unpacked");
    if (meter->expanded / limit_value(LIMIT_ON_RATIO) > meter->stored + RATIO_GRACE_BYTES)
        return limit_error(LIMIT_ON_RATIO, "the input unpacks to too many times its size");
    return memory_check(0);
}

static struct error *pass(void *context, struct bytes arrived) {
    struct meter_tap *tap = context;
    struct meter *meter = tap->meter;
    meter->stored += tap->origin == METER_STORED ? arrived.length : 0;
    meter->expanded += tap->origin == METER_EXPANDED ? arrived.length : 0;
    if (tap->hashing)
        sha256_update(&tap->hash, arrived.length, (const uint8_t *)arrived.data);
    if (!meter->refusal)
        meter->refusal = judge(meter);
    return meter->refusal ? error_new("%s", error_message(meter->refusal)) : NULL;
}

void meter_watch(struct meter_tap *tap, struct stream *stream) {
    if (tap->hashing)
        sha256_init(&tap->hash);
    stream_watch(stream, pass, tap);
}

bool meter_digest(struct meter_tap *tap, struct stream *stream, uint8_t digest[SHA256_DIGEST_SIZE]) {
    stream_drain(stream);
    sha256_finish(&tap->hash, digest);
    AUTO(error) err = stream_error(stream);
    return !err;
}
