#include "model/function_totals.h"

#include "base/pair_interner.h"

struct function_totals {
    struct profile *profile;
    frame_id *frames;     /* by function */
    uint32_t *counted_in; /* by function: the number of the last sample that had it, from 1 */
    uint32_t sample_count;
    struct pair_interner *leaves;
    VEC(size_t) sample_of;     /* by the id in `leaves`: the sample's index plus one */
    VEC(function_id) distinct; /* scratch space for one stack's functions, without repeats */
};

struct function_totals *function_totals_new(struct profile *profile) {
    struct pool *pool = profile->pool;
    struct function_totals *totals = xmalloc(sizeof *totals);
    *totals = (struct function_totals){.profile = profile,
                                       .frames = xcalloc(pool_function_count(pool), sizeof(frame_id)),
                                       .counted_in = xcalloc(pool_function_count(pool), sizeof(uint32_t)),
                                       .leaves = pair_interner_new()};
    for (function_id id = 0; id < pool_function_count(pool); id++)
        totals->frames[id] = pool_add_frame(pool, (struct frame){.function = id});
    vec_extend(&profile->cumulative, pool_function_count(pool) * profile->types.count);
    return totals;
}

void function_totals_free(struct function_totals *totals) {
    free(totals->frames);
    free(totals->counted_in);
    pair_interner_free(totals->leaves);
    vec_free(&totals->sample_of);
    vec_free(&totals->distinct);
    free(totals);
}

/* profile_total adds absolute values, so samples can be merged only if nothing is negative or overflows. */
static bool can_merge(const int64_t *sums, const int64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (sums[i] < 0 || values[i] < 0 || wrapping_add(sums[i], values[i]) < 0)
            return false;
    return true;
}

static void add_leaf(struct function_totals *totals, frame_id leaf, labels_id labels, const int64_t *values) {
    struct profile *profile = totals->profile;
    size_t *known = vec_at(&totals->sample_of, pair_interner_add(totals->leaves, leaf, labels));
    if (*known && can_merge(profile_values(profile, *known - 1), values, profile->types.count)) {
        for (size_t type = 0; type < profile->types.count; type++)
            profile_values(profile, *known - 1)[type] += values[type];
        return;
    }
    size_t depth = leaf ? 1 : 0;
    profile_add_sample(profile, pool_add_stack(profile->pool, &leaf, depth), labels, values);
    *known = profile->samples.count;
}

void function_totals_add(struct function_totals *totals, const function_id *functions, size_t depth, labels_id labels,
                         const int64_t *values) {
    add_leaf(totals, depth ? totals->frames[functions[0]] : 0, labels, values);

    /* A recursive function counts once per sample. This loop runs for every frame, so it is written without a branch.
     */
    if (totals->distinct.count <= depth)
        vec_extend(&totals->distinct, depth + 1);
    function_id *distinct = totals->distinct.items;
    uint32_t *counted_in = totals->counted_in;
    uint32_t sample = ++totals->sample_count;
    size_t count = 0;
    for (size_t i = 0; i < depth; i++) {
        function_id function = functions[i];
        distinct[count] = function;
        count += counted_in[function] != sample ? 1 : 0;
        counted_in[function] = sample;
    }

    size_t width = totals->profile->types.count;
    for (size_t type = 0; type < width; type++) {
        int64_t value = values[type];
        if (value == 0)
            continue;
        int64_t *column = totals->profile->cumulative.items + type;
        for (size_t i = 0; i < count; i++)
            column[distinct[i] * width] = wrapping_add(column[distinct[i] * width], value);
    }
}
