#include "views/profile/merged_stacks.h"

#include "base/interner.h"

/* What frames are compared by, as a number from 1. */
struct frame_keys {
    const struct pool *pool;
    bool by_line;
    struct interner *known;
    uint32_t *of_frame;
};

static uint32_t name_frame(const struct frame_keys *names, frame_id id) {
    const struct frame *frame = pool_frame(names->pool, id);
    uint32_t key[] = {frame->function, names->by_line ? frame->line : 0};
    return names->of_frame[id] = interner_add(names->known, KEY_OF(key)) + 1;
}

merged_stacks merged_stacks_of(const struct profile *profile, size_t sample_type, unsigned apart) {
    AUTO(interner) keys = interner_new();
    AUTO(interner) known = interner_new();
    AUTO_FREE uint32_t *of_frame = xcalloc(pool_frame_count(profile->pool), sizeof *of_frame);
    struct frame_keys names = {profile->pool, apart & MERGE_BY_LINE, known, of_frame};
    AUTO_VEC(uint32_t) key = {0};
    merged_stacks paths = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[sample_type];
        struct stack stack = pool_stack(profile->pool, profile->samples.items[i].stack);
        labels_id labels = apart & MERGE_BY_LABELS ? profile->samples.items[i].labels : 0;
        if (!value)
            continue;
        *vec_at(&key, stack.depth) = labels;
        for (size_t at = 0; at < stack.depth; at++)
            key.items[at] =
                of_frame[stack.frames[at]] ? of_frame[stack.frames[at]] : name_frame(&names, stack.frames[at]);
        uint32_t id =
            interner_add_hash(keys, (struct bytes){(const char *)key.items, (stack.depth + 1) * sizeof *key.items});
        struct merged_stack *path = vec_at(&paths, id);
        if (!path->stack.frames)
            *path = (struct merged_stack){stack, labels, 0};
        path->value = wrapping_add(path->value, value);
    }
    size_t kept = 0;
    vec_each(path, &paths)
        if (path->value)
            paths.items[kept++] = *path;
    paths.count = kept;
    return paths;
}
