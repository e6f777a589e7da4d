/* What the parts of the pprof reader share: the fields of a Profile, and the tables that its samples refer to.
 * The functions are inline because they run for every sample. */
#pragma once

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/limit.h"
#include "base/memory_limit.h"
#include "formats/pprof/pprof.h"
#include "formats/pprof/protobuf.h"

enum pprof_field {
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
struct pprof_id_map {
    size_t count, in_order;
    struct interner *others;
};

struct pprof_location {
    uint32_t start, count;
};

typedef VEC(uint64_t) number_list;

struct pprof_decoder {
    struct profile *profile;
    struct pool *pool;
    struct error *err; /* the first thing found wrong */
    bool totals_only;  /* then `frames` and `stack` hold the ids of functions */
    uint64_t default_type, max_depth;
    uint64_t budget; /* of frames and bytes of text that its references may still stand for */
    uint64_t work;   /* fields, frames and bytes of text since memory was last checked */

    VEC(struct bytes) strings;
    VEC(string_id) string_ids; /* of those that have been put in the pool */
    struct pprof_id_map mapping_ids, function_ids, location_ids;
    VEC(mapping_id) mappings;
    VEC(struct frame) functions;
    VEC(struct pprof_location) locations; /* into `frames` */
    VEC(frame_id) frames;

    number_list numbers, values; /* these four are scratch for one sample */
    VEC(frame_id) stack;
    VEC(struct label) labels;
};

/* pprof_read, which with `totals_do` may leave the stacks out. */
struct error *pprof_decoder_read(struct stream *in, struct pool *pool, bool totals_do, struct profile **profile)
    MUST_USE;

static inline void pprof_decoder_fail(struct pprof_decoder *decoder, const char *fault) {
    if (!decoder->err)
        decoder->err = error_new("%s", fault);
}

static inline void pprof_decoder_fail_limit(struct pprof_decoder *decoder, enum limit limit, const char *fault) {
    if (!decoder->err)
        decoder->err = limit_error(limit, "%s", fault);
}

static inline void pprof_decoder_check_overrun(struct pprof_decoder *decoder, const struct cursor *in) {
    if (in->overrun)
        pprof_decoder_fail(decoder, "a record in it is damaged");
}

static inline bool pprof_decoder_spend(struct pprof_decoder *decoder, uint64_t amount) {
    if (amount > decoder->budget)
        pprof_decoder_fail_limit(decoder, LIMIT_PROFILE_GROWTH,
                                 "it repeats long names or stacks far more often than any profiler does");
    decoder->budget -= MIN(amount, decoder->budget);
    decoder->work += amount;
    return !decoder->err;
}

static inline bool pprof_decoder_find(const struct pprof_id_map *ids, uint64_t id, size_t *position) {
    *position = (size_t)(id - 1);
    if (id - 1 < ids->in_order)
        return true;
    uint32_t other = ids->others ? interner_find(ids->others, KEY_OF(id)) : INTERNER_NOT_FOUND;
    *position = ids->in_order + other;
    return other != INTERNER_NOT_FOUND;
}

static inline struct bytes pprof_decoder_text(struct pprof_decoder *decoder, uint64_t index) {
    if (index < decoder->strings.count && pprof_decoder_spend(decoder, decoder->strings.items[index].length))
        return decoder->strings.items[index];
    if (index > 0)
        pprof_decoder_fail(decoder, "it refers to a name that it does not hold, so its end is probably missing");
    return bytes_of("");
}

static inline string_id pprof_decoder_string(struct pprof_decoder *decoder, uint64_t index) {
    string_id *id = vec_at(&decoder->string_ids, MIN(index, decoder->strings.count));
    if (index && !*id)
        *id = pool_add_string(decoder->pool, pprof_decoder_text(decoder, index));
    return *id;
}

/* A small message's numbers, by field number. */
struct pprof_scalars {
    uint64_t at[8];
};

static inline struct pprof_scalars pprof_decoder_scalars(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars scalars = {{0}};
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);)
        if (field.number < COUNT_OF(scalars.at))
            scalars.at[field.number] = field.value;
    pprof_decoder_check_overrun(decoder, &in);
    return scalars;
}

static inline void pprof_decoder_repeated(struct pprof_decoder *decoder, const struct protobuf_field *field,
                                          number_list *numbers) {
    if (field->type != PROTOBUF_BYTES)
        vec_push(numbers, field->value);
    struct cursor in = cursor_over(field->body);
    size_t most = MAX(limit_value(LIMIT_STACK_DEPTH), MAX_SAMPLE_TYPES);
    while (cursor_remaining(&in) && numbers->count <= most)
        vec_push(numbers, cursor_varint(&in));
    pprof_decoder_check_overrun(decoder, &in);
}

static inline void pprof_decoder_check_memory(struct pprof_decoder *decoder) {
    enum { WORK_BETWEEN_CHECKS = 64 << 10 };
    if (++decoder->work < WORK_BETWEEN_CHECKS || decoder->err)
        return;
    decoder->work = 0;
    decoder->err = memory_limit_check(0);
}
