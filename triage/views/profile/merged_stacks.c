#include "views/profile/merged_stacks.h"

#include "base/interner.h"

/* Gives equal keys, from 1, to frames that count as the same. */
struct frame_keys {
    const struct pool *pool;
    bool by_line;
    struct interner *known;
    uint32_t *of_frame; /* 0 until the frame is first seen */
};

static uint32_t frame_key(const struct frame_keys *keys, frame_id id) {
    if (!keys->of_frame[id]) {
        const struct frame *frame = pool_frame(keys->pool, id);
        uint32_t parts[] = {frame->function, keys->by_line ? frame->line : 0};
        keys->of_frame[id] = interner_add(keys->known, KEY_OF(parts)) + 1;
    }
    return keys->of_frame[id];
}

merged_stacks merged_stacks_of(const struct profile *profile, size_t sample_type, unsigned flags) {
    AUTO(interner) stack_keys = interner_new();
    AUTO(interner) known_frames = interner_new();
    AUTO_FREE uint32_t *of_frame = xcalloc(pool_frame_count(profile->pool), sizeof *of_frame);
    struct frame_keys frame_keys = {profile->pool, flags & MERGE_BY_LINE, known_frames, of_frame};
    AUTO_VEC(uint32_t) key = {0}; /* the keys of a stack's frames, and then its labels */
    merged_stacks stacks = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[sample_type];
        if (!value)
            continue;
        struct stack stack = pool_stack(profile->pool, profile->samples.items[i].stack);
        labels_id labels = flags & MERGE_BY_LABELS ? profile->samples.items[i].labels : 0;
        *vec_at(&key, stack.depth) = labels;
        for (size_t at = 0; at < stack.depth; at++)
            key.items[at] = frame_key(&frame_keys, stack.frames[at]);
        struct bytes key_bytes = {(const char *)key.items, (stack.depth + 1) * sizeof *key.items};
        uint32_t id = interner_add_hash(stack_keys, key_bytes);
        if (id >= stacks.count)
            vec_push(&stacks, (struct merged_stack){stack, labels, value});
        else
            stacks.items[id].value = wrapping_add(stacks.items[id].value, value);
    }
    size_t kept = 0;
    vec_each(merged, &stacks)
        if (merged->value)
            stacks.items[kept++] = *merged;
    stacks.count = kept;
    return stacks;
}

merged_stacks merged_stacks_for_sums(const struct profile *profile, size_t sample_type) {
    merged_stacks stacks = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[sample_type];
        if (value < 0) {
            vec_free(&stacks);
            return merged_stacks_of(profile, sample_type, 0);
        }
        if (value)
            vec_push(&stacks,
                     (struct merged_stack){pool_stack(profile->pool, profile->samples.items[i].stack), 0, value});
    }
    return stacks;
}
