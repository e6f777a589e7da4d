/* The state of the pprof reader, and the checked lookups into its tables. The first error is kept in `err`, and later
 * lookups return empty values. The functions are inline because they run for every sample. */
#pragma once

#include "base/fixed_limits.h"
#include "base/interner.h"
#include "base/limit.h"
#include "base/memory_limit.h"
#include "formats/pprof/pprof_fields.h"
#include "formats/pprof/protobuf.h"
#include "model/profile.h"

/* Maps a file's ids to indexes in our tables. Nearly every producer numbers them 1, 2, 3, and those need no hashing. */
struct pprof_id_map {
    size_t count;
    size_t in_order;         /* the ids up to this one have the index `id - 1` */
    struct interner *others; /* the remaining ids; may be NULL */
};

/* A range of `frames`: one frame, preceded by those that were inlined into it. */
struct pprof_location {
    uint32_t start, count;
};

typedef VEC(uint64_t) number_list;

struct pprof_decoder {
    struct profile *profile;
    struct pool *pool;
    struct error *err; /* the first error */
    bool totals_only;  /* if set, `frames` and `stack` hold function ids */
    uint64_t default_type, max_depth;
    size_t sample_count;
    uint64_t budget; /* how many more frames and bytes of text its references may expand to */
    uint64_t work;   /* fields, frames and bytes of text since memory was last checked */

    VEC(struct bytes) strings;
    VEC(string_id) string_ids; /* by string index; 0 until the string is added to the pool */
    struct pprof_id_map mapping_ids, function_ids, location_ids;
    VEC(mapping_id) mappings;
    VEC(struct frame) functions;
    VEC(struct pprof_location) locations;
    VEC(frame_id) frames;

    number_list numbers, values; /* these and the next two are scratch space for one sample */
    VEC(frame_id) stack;
    VEC(struct label) labels;
};

static inline void pprof_decoder_fail(struct pprof_decoder *decoder, const char *problem) {
    if (!decoder->err)
        decoder->err = error_new("%s", problem);
}

static inline void pprof_decoder_fail_limit(struct pprof_decoder *decoder, enum limit limit, const char *problem) {
    if (!decoder->err)
        decoder->err = limit_error(limit, "%s", problem);
}

static inline void pprof_decoder_check_overrun(struct pprof_decoder *decoder, const struct cursor *in) {
    if (in->overrun)
        pprof_decoder_fail(decoder, "a record in it is damaged");
}

/* Charges the budget, which stops a small file from expanding without bound. Returns false after any error. */
static inline bool pprof_decoder_spend(struct pprof_decoder *decoder, uint64_t amount) {
    if (amount > decoder->budget)
        pprof_decoder_fail_limit(decoder, LIMIT_PROFILE_GROWTH,
                                 "it repeats long names or stacks far more often than any profiler does");
    decoder->budget -= MIN(amount, decoder->budget);
    decoder->work += amount;
    return !decoder->err;
}

static inline bool pprof_decoder_find(const struct pprof_id_map *ids, uint64_t id, size_t *index) {
    *index = (size_t)(id - 1);
    if (id - 1 < ids->in_order)
        return true;
    uint32_t other = ids->others ? interner_find(ids->others, KEY_OF(id)) : INTERNER_NOT_FOUND;
    *index = ids->in_order + other;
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

/* The integer fields of a small message, by field number. */
struct pprof_scalars {
    uint64_t values[8];
};

static inline struct pprof_scalars pprof_decoder_scalars(struct pprof_decoder *decoder, struct bytes message) {
    struct pprof_scalars scalars = {{0}};
    struct cursor in = cursor_over(message);
    for (struct protobuf_field field; protobuf_next(&in, &field);)
        if (field.number < COUNT_OF(scalars.values))
            scalars.values[field.number] = field.value;
    pprof_decoder_check_overrun(decoder, &in);
    return scalars;
}

/* Appends a repeated integer field, packed or not. It stops after more numbers than any valid list has. */
static inline void pprof_decoder_repeated(struct pprof_decoder *decoder, const struct protobuf_field *field,
                                          number_list *numbers) {
    if (field->type != PROTOBUF_BYTES)
        vec_push(numbers, field->value);
    struct cursor in = cursor_over(field->body);
    size_t max_count = MAX(limit_value(LIMIT_STACK_DEPTH), MAX_SAMPLE_TYPES);
    while (cursor_remaining(&in) && numbers->count <= max_count)
        vec_push(numbers, cursor_varint(&in));
    pprof_decoder_check_overrun(decoder, &in);
}

static inline void pprof_decoder_check_memory(struct pprof_decoder *decoder) {
    enum { WORK_BETWEEN_CHECKS = 64 << 10 };
    decoder->work++;
    if (decoder->work < WORK_BETWEEN_CHECKS || decoder->err)
        return;
    decoder->work = 0;
    decoder->err = memory_limit_check(0);
}
