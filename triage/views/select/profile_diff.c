#include "views/select/profile_diff.h"

#include "model/sample_types.h"

/* Copies strings, frames, stacks and labels from one pool to another. */
struct pool_copier {
    const struct pool *from;
    struct pool *to;
    frame_id *frames; /* the new id of each frame of `from`; 0 until it is copied */
};

static string_id copy_string(const struct pool_copier *copier, string_id id) {
    return pool_add_string(copier->to, bytes_of(pool_string(copier->from, id)));
}

static frame_id copy_frame(const struct pool_copier *copier, frame_id id) {
    if (copier->frames[id])
        return copier->frames[id];
    struct frame frame = *pool_frame(copier->from, id);
    struct mapping mapping = *pool_mapping(copier->from, frame.mapping);
    mapping.file = copy_string(copier, mapping.file);
    mapping.build_id = copy_string(copier, mapping.build_id);
    frame.mapping = pool_add_mapping(copier->to, mapping);
    frame.function = pool_add_function(copier->to, bytes_of(pool_function(copier->from, frame.function)));
    frame.file = copy_string(copier, frame.file);
    copier->frames[id] = pool_add_frame(copier->to, frame);
    return copier->frames[id];
}

static stack_id copy_stack(const struct pool_copier *copier, stack_id id) {
    if (copier->from == copier->to)
        return id;
    struct stack stack = pool_stack(copier->from, id);
    AUTO_VEC(frame_id) frames = {0};
    for (size_t i = 0; i < stack.depth; i++)
        vec_push(&frames, copy_frame(copier, stack.frames[i]));
    return pool_add_stack(copier->to, frames.items, frames.count);
}

static labels_id copy_labels(const struct pool_copier *copier, labels_id id, bool label_base) {
    struct labels labels = pool_labels(copier->from, id);
    AUTO_VEC(struct label) copies = {0};
    vec_each(label, &labels)
        vec_push(&copies, (struct label){.number = label->number,
                                         .key = copy_string(copier, label->key),
                                         .text = copy_string(copier, label->text),
                                         .unit = copy_string(copier, label->unit)});
    if (label_base)
        vec_push(&copies, (struct label){.key = pool_add_string(copier->to, bytes_of("pprof::base")),
                                         .text = pool_add_string(copier->to, bytes_of("true"))});
    return pool_add_labels(copier->to, copies.items, copies.count);
}

struct error *profile_diff_subtract(struct profile *profile, size_t *type, const struct profile *base,
                                    bool label_base) {
    if (!sample_types_find(profile, *type, base, &(size_t){0}))
        return error_new("the base has no %s in %s, so the two can't be compared", profile_type_name(profile, *type),
                         profile_type_unit(profile, *type));
    sample_types_keep_shared(profile, base, type);
    AUTO(arena) scratch = arena_new();
    size_t *columns = arena_array(scratch, size_t, profile->types.count);
    for (size_t i = 0; i < profile->types.count; i++)
        sample_types_find(profile, i, base, &columns[i]);
    struct pool_copier copier = {base->pool, profile->pool,
                                 arena_array(scratch, frame_id, pool_frame_count(base->pool))};
    int64_t *values = arena_array(scratch, int64_t, profile->types.count);
    for (size_t sample = 0; sample < base->samples.count; sample++) {
        for (size_t i = 0; i < profile->types.count; i++)
            values[i] = (int64_t) - (uint64_t)profile_values(base, sample)[columns[i]];
        stack_id stack = copy_stack(&copier, base->samples.items[sample].stack);
        profile_add_sample(profile, stack, copy_labels(&copier, base->samples.items[sample].labels, label_base),
                           values);
    }
    profile_compact(profile);
    return NULL;
}
