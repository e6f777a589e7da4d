#include "views/paths.h"

#include "base/interner.h"

/* What frames are compared by, as a number from 1. */
struct frame_names {
    const struct pool *pool;
    bool by_line;
    struct interner *known;
    uint32_t *of_frame;
};

static uint32_t name_frame(const struct frame_names *names, frame_id id) {
    const struct frame *frame = pool_frame(names->pool, id);
    uint32_t key[] = {frame->function, names->by_line ? frame->line : 0};
    return names->of_frame[id] = interner_add(names->known, KEY_OF(key)) + 1;
}

path_list paths_of(const struct profile *profile, size_t sample_type, unsigned apart) {
    AUTO(interner) keys = interner_new();
    AUTO(interner) known = interner_new();
    AUTO_FREE uint32_t *of_frame = xcalloc(pool_frame_count(profile->pool), sizeof *of_frame);
    struct frame_names names = {profile->pool, apart & PATHS_BY_LINE, known, of_frame};
    AUTO_VEC(uint32_t) key = {0};
    path_list paths = {0};
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[sample_type];
        struct stack stack = pool_stack(profile->pool, profile->samples.items[i].stack);
        labels_id labels = apart & PATHS_BY_LABELS ? profile->samples.items[i].labels : 0;
        if (!value)
            continue;
        *vec_at(&key, stack.depth) = labels;
        for (size_t at = 0; at < stack.depth; at++)
            key.items[at] =
                of_frame[stack.frames[at]] ? of_frame[stack.frames[at]] : name_frame(&names, stack.frames[at]);
        uint32_t id =
            interner_add_hash(keys, (struct bytes){(const char *)key.items, (stack.depth + 1) * sizeof *key.items});
        struct path *path = vec_at(&paths, id);
        if (!path->stack.frames)
            *path = (struct path){stack, labels, 0};
        path->value = profile_sum(path->value, value);
    }
    size_t kept = 0;
    vec_each(path, &paths)
        if (path->value)
            paths.items[kept++] = *path;
    paths.count = kept;
    return paths;
}
