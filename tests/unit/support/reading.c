#include "support/reading.h"
#include "formats/format_table.h"

#include <inttypes.h>

#include "base/buffer.h"

struct reading *reading_of(struct bytes content) {
    struct reading *reading = xcalloc(1, sizeof *reading);
    reading->pool = pool_new();
    struct sink sink = {.pool = reading->pool, .file = "file", .evidence = &reading->evidence};
    AUTO(stream) in = stream_from_bytes(content);
    const struct format *format = NULL;
    AUTO(error) err = format_read(in, &sink, &format);
    reading->format = format ? format->name : "";
    reading->problem = err ? arena_copy(pool_arena(reading->pool), bytes_of(error_message(err))) : "";
    return reading;
}

struct reading *reading_of_text(const char *content) {
    return reading_of(bytes_of(content));
}

void reading_free(struct reading *reading) {
    evidence_free(&reading->evidence);
    pool_free(reading->pool);
    free(reading);
}

struct profile *reading_profile(const struct reading *reading) {
    assert_string_equal(reading->problem, "");
    assert_int_equal(reading->evidence.profiles.count, 1);
    return reading->evidence.profiles.items[0];
}

static void add_labels(struct buffer *text, const struct pool *pool, struct labels labels) {
    for (const struct label *label = labels.items; label < labels.items + labels.count; label++) {
        buffer_printf(text, " %s=%s", pool_string(pool, label->key), pool_string(pool, label->text));
        if (!label->text)
            buffer_printf(text, "%" PRId64, label->number);
    }
}

const char *reading_samples(const struct profile *profile) {
    AUTO_BUFFER text = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        for (size_t depth = pool_stack(profile->pool, profile->samples.items[i].stack).depth; depth-- > 0;)
            buffer_printf(&text, "%s%s", pool_function(profile->pool, reading_frame(profile, i, depth)->function),
                          depth ? ";" : "");
        for (size_t type = 0; type < profile->types.count; type++)
            buffer_printf(&text, " %" PRId64, profile_values(profile, i)[type]);
        add_labels(&text, profile->pool, pool_labels(profile->pool, profile->samples.items[i].labels));
        buffer_add_byte(&text, '\n');
    }
    return arena_copy(pool_arena(profile->pool), buffer_bytes(&text));
}

const struct frame *reading_frame(const struct profile *profile, size_t sample, size_t depth) {
    assert_in_range(sample, 0, profile->samples.count - 1);
    struct stack stack = pool_stack(profile->pool, profile->samples.items[sample].stack);
    assert_true(depth < stack.depth);
    return pool_frame(profile->pool, stack.frames[depth]);
}
