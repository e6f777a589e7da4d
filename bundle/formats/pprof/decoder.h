/* What the parts of the pprof reader share: the fields of a Profile, and the tables that its samples refer to.
 * The functions are inline because they run for every sample. */
#pragma once

#include "base/interner.h"
#include "base/limit.h"
#include "base/limits.h"
#include "base/memory.h"
#include "formats/pprof/pprof.h"
#include "formats/protobuf.h"

enum field {
    SAMPLE_TYPE = 1,
    SAMPLE,
    MAPPING,
    LOCATION,
    FUNCTION,
    STRING,
    DROP_FRAMES,
    KEEP_FRAMES,
    TIME,
    DURATION,
    PERIOD_TYPE,
    PERIOD,
    COMMENT,
    DEFAULT_TYPE,
    DOC_URL,
};

/* A file's own ids, to positions in our tables. Nearly every producer counts from 1, which needs no hashing. */
struct numbering {
    size_t count, in_order;
    struct interner *others;
};

struct run {
    uint32_t start, count;
};

typedef VEC(uint64_t) number_list;

struct decoder {
    struct profile *profile;
    struct pool *pool;
    struct error *fault; /* the first thing found wrong */
    bool totals_do;      /* then `frames` and `stack` hold the ids of functions */
    uint64_t default_type, deepest;
    uint64_t budget; /* of frames and bytes of text that its references may still stand for */
    uint64_t work;   /* fields, frames and bytes of text since memory was last checked */

    VEC(struct bytes) strings;
    VEC(string_id) string_ids; /* of those that have been put in the pool */
    struct numbering mapping_ids, function_ids, location_ids;
    VEC(mapping_id) mappings;
    VEC(struct frame) functions;
    VEC(struct run) locations; /* into `frames` */
    VEC(frame_id) frames;

    number_list numbers, values; /* these four are scratch for one sample */
    VEC(frame_id) stack;
    VEC(struct label) labels;
};

/* pprof_read, which with `totals_do` may leave the stacks out. */
struct error *decoder_read(struct stream *in, struct pool *pool, bool totals_do, struct profile **profile) MUST_USE;

static inline void decoder_fail(struct decoder *decoder, const char *fault) {
    if (!decoder->fault)
        decoder->fault = error_new("%s", fault);
}

static inline void decoder_refuse(struct decoder *decoder, enum limit limit, const char *fault) {
    if (!decoder->fault)
        decoder->fault = limit_error(limit, "%s", fault);
}

static inline void decoder_check_whole(struct decoder *decoder, const struct cursor *in) {
    if (in->overrun)
        decoder_fail(decoder, "a record in it is damaged");
}

static inline bool decoder_spend(struct decoder *decoder, uint64_t amount) {
    if (amount > decoder->budget)
        decoder_refuse(decoder, LIMIT_ON_PROFILE_GROWTH,
                       "it repeats long names or stacks far more often than any profiler does");
    decoder->budget -= MIN(amount, decoder->budget);
    decoder->work += amount;
    return !decoder->fault;
}

static inline bool decoder_find(const struct numbering *ids, uint64_t id, size_t *position) {
    *position = (size_t)(id - 1);
    if (id - 1 < ids->in_order)
        return true;
    uint32_t other = ids->others ? interner_find(ids->others, KEY_OF(id)) : INTERNER_ABSENT;
    *position = ids->in_order + other;
    return other != INTERNER_ABSENT;
}

static inline struct bytes decoder_text(struct decoder *decoder, uint64_t index) {
    if (index < decoder->strings.count && decoder_spend(decoder, decoder->strings.items[index].length))
        return decoder->strings.items[index];
    if (index > 0)
        decoder_fail(decoder, "it refers to a name that it does not hold, so its end is probably missing");
    return bytes_of("");
}

static inline string_id decoder_string(struct decoder *decoder, uint64_t index) {
    string_id *id = vec_at(&decoder->string_ids, MIN(index, decoder->strings.count));
    if (index && !*id)
        *id = pool_add_string(decoder->pool, decoder_text(decoder, index));
    return *id;
}

/* A small message's numbers, by field number. */
struct scalars {
    uint64_t at[8];
};

static inline struct scalars decoder_scalars(struct decoder *decoder, struct bytes message) {
    struct scalars scalars = {{0}};
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);)
        if (field.number < COUNT_OF(scalars.at))
            scalars.at[field.number] = field.value;
    decoder_check_whole(decoder, &in);
    return scalars;
}

static inline void decoder_repeated(struct decoder *decoder, const struct protobuf_field *field, number_list *numbers) {
    if (field->type != PROTOBUF_BYTES)
        vec_push(numbers, field->value);
    struct cursor in = cursor_over(field->body);
    size_t most = MAX(limit_value(LIMIT_ON_STACK_DEPTH), LIMIT_SAMPLE_TYPES);
    while (cursor_left(&in) && numbers->count <= most)
        vec_push(numbers, cursor_varint(&in));
    decoder_check_whole(decoder, &in);
}

static inline void decoder_watch_memory(struct decoder *decoder) {
    enum { WORK_BETWEEN_CHECKS = 64 << 10 };
    if (++decoder->work < WORK_BETWEEN_CHECKS || decoder->fault)
        return;
    decoder->work = 0;
    decoder->fault = memory_check(0);
}
