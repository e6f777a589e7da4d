#include "views/select/profile_diff.h"

#include "model/sample_types.h"

struct pool_copier {
    const struct pool *from;
    struct pool *to;
    frame_id *frames; /* by id in `from`; 0 until it is known */
};

static string_id move_string(const struct pool_copier *transfer, string_id id) {
    return pool_add_string(transfer->to, bytes_of(pool_string(transfer->from, id)));
}

static frame_id move_frame(const struct pool_copier *transfer, frame_id id) {
    if (transfer->frames[id])
        return transfer->frames[id];
    struct frame frame = *pool_frame(transfer->from, id);
    struct mapping mapping = *pool_mapping(transfer->from, frame.mapping);
    mapping.file = move_string(transfer, mapping.file);
    mapping.build_id = move_string(transfer, mapping.build_id);
    frame.mapping = pool_add_mapping(transfer->to, mapping);
    frame.function = pool_add_function(transfer->to, bytes_of(pool_function(transfer->from, frame.function)));
    frame.file = move_string(transfer, frame.file);
    return transfer->frames[id] = pool_add_frame(transfer->to, frame);
}

static stack_id move_stack(const struct pool_copier *transfer, stack_id id) {
    if (transfer->from == transfer->to)
        return id;
    struct stack stack = pool_stack(transfer->from, id);
    AUTO_VEC(frame_id) frames = {0};
    for (size_t i = 0; i < stack.depth; i++)
        vec_push(&frames, move_frame(transfer, stack.frames[i]));
    return pool_add_stack(transfer->to, frames.items, frames.count);
}

static labels_id move_labels(const struct pool_copier *transfer, labels_id id, bool marked) {
    struct labels labels = pool_labels(transfer->from, id);
    AUTO_VEC(struct label) moved = {0};
    vec_each(label, &labels)
        vec_push(&moved, (struct label){.number = label->number,
                                        .key = move_string(transfer, label->key),
                                        .text = move_string(transfer, label->text),
                                        .unit = move_string(transfer, label->unit)});
    if (marked)
        vec_push(&moved, (struct label){.key = pool_add_string(transfer->to, bytes_of("pprof::base")),
                                        .text = pool_add_string(transfer->to, bytes_of("true"))});
    return pool_add_labels(transfer->to, moved.items, moved.count);
}

struct error *profile_diff_subtract(struct profile *profile, size_t *type, const struct profile *base, bool marked) {
    if (!sample_types_find(profile, *type, base, &(size_t){0}))
        return error_new("the base has no %s in %s, so the two can't be compared", profile_type_name(profile, *type),
                         profile_type_unit(profile, *type));
    sample_types_keep_shared(profile, base, type);
    AUTO(arena) scratch = arena_new();
    size_t *columns = arena_array(scratch, size_t, profile->types.count);
    for (size_t i = 0; i < profile->types.count; i++)
        sample_types_find(profile, i, base, &columns[i]);
    struct pool_copier transfer = {base->pool, profile->pool,
                                   arena_array(scratch, frame_id, pool_frame_count(base->pool))};
    int64_t *values = arena_array(scratch, int64_t, profile->types.count);
    for (size_t sample = 0; sample < base->samples.count; sample++) {
        for (size_t i = 0; i < profile->types.count; i++)
            values[i] = (int64_t) - (uint64_t)profile_values(base, sample)[columns[i]];
        stack_id stack = move_stack(&transfer, base->samples.items[sample].stack);
        profile_add_sample(profile, stack, move_labels(&transfer, base->samples.items[sample].labels, marked), values);
    }
    profile_compact(profile);
    return NULL;
}
