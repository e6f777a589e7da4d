#include "model/function_totals.h"

#include "base/pair_interner.h"

struct function_totals {
    struct profile *profile;
    frame_id *frames;     /* by function */
    uint32_t *counted_in; /* by function: the last sample that added to it, from 1 */
    uint32_t added;
    struct pair_interner *leaves;
    VEC(size_t) sample_of; /* by leaf and labels, from 1 */
    VEC(function_id) fresh;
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
    vec_free(&totals->fresh);
    free(totals);
}

/* A profile's total adds up sizes, so samples stay apart unless their sum's size is the sum of theirs. */
static bool can_join(const int64_t *sums, const int64_t *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if ((sums[i] | values[i] | wrapping_add(sums[i], values[i])) < 0)
            return false;
    return true;
}

static void add_leaf(struct function_totals *totals, frame_id leaf, labels_id labels, const int64_t *values) {
    struct profile *profile = totals->profile;
    size_t *known = vec_at(&totals->sample_of, pair_interner_add(totals->leaves, leaf, labels));
    if (*known && can_join(profile_values(profile, *known - 1), values, profile->types.count)) {
        for (size_t type = 0; type < profile->types.count; type++)
            profile_values(profile, *known - 1)[type] += values[type];
        return;
    }
    profile_add_sample(profile, pool_add_stack(profile->pool, &leaf, leaf != 0), labels, values);
    *known = profile->samples.count;
}

void function_totals_add(struct function_totals *totals, const function_id *functions, size_t depth, labels_id labels,
                         const int64_t *values) {
    add_leaf(totals, depth ? totals->frames[functions[0]] : 0, labels, values);
    function_id *fresh = vec_at(&totals->fresh, depth) - depth;
    uint32_t *counted_in = totals->counted_in, sample = ++totals->added;
    size_t count = 0, types = totals->profile->types.count;
    for (size_t i = 0; i < depth; i++) {
        function_id function = fresh[count] = functions[i];
        count += counted_in[function] != sample;
        counted_in[function] = sample;
    }
    for (size_t type = 0; type < types; type++) {
        int64_t *column = totals->profile->cumulative.items + type, value = values[type];
        for (size_t i = 0; value && i < count; i++)
            column[fresh[i] * types] = wrapping_add(column[fresh[i] * types], value);
    }
}
