#include "model/profile.h"

#include <math.h>

#include "base/pair_interner.h"

struct profile *profile_new(struct pool *pool) {
    struct profile *profile = xcalloc(1, sizeof *profile);
    profile->pool = pool;
    return profile;
}

struct profile *profile_new_like(const struct profile *model) {
    struct profile *profile = xmalloc(sizeof *profile);
    *profile = (struct profile){
        .pool = model->pool,
        .file = model->file,
        .kind = model->kind,
        .span = model->span,
        .time = model->time,
        .duration = model->duration,
        .derived = model->derived,
        .dump = model->dump,
        .go_text = model->go_text,
        .mangled_names = model->mangled_names,
        .keep_mangled = model->keep_mangled,
        .default_type = model->default_type,
        .period_type = model->period_type,
        .period = model->period,
        .drop_frames = model->drop_frames,
        .keep_frames = model->keep_frames,
    };
    vec_each(type, &model->types)
        vec_push(&profile->types, *type);
    vec_each(comment, &model->comments)
        vec_push(&profile->comments, *comment);
    return profile;
}

void profile_free(struct profile *profile) {
    if (!profile)
        return;
    vec_free(&profile->types);
    vec_free(&profile->comments);
    vec_free(&profile->samples);
    vec_free(&profile->values);
    vec_free(&profile->cumulative);
    vec_free(&profile->threads);
    vec_free(&profile->refs);
    free(profile);
}

void profile_add_type(struct profile *profile, const char *type, const char *unit) {
    profile->default_type = profile->types.count;
    vec_push(&profile->types, (struct value_type){pool_add_string(profile->pool, bytes_of(type)),
                                                  pool_add_string(profile->pool, bytes_of(unit))});
}

void profile_add_sample(struct profile *profile, stack_id stack, labels_id labels, const int64_t *values) {
    vec_push(&profile->samples, (struct sample){stack, labels});
    for (size_t i = 0; i < profile->types.count; i++)
        vec_push(&profile->values, values[i]);
}

const char *profile_type_name(const struct profile *profile, size_t sample_type) {
    return pool_string(profile->pool, profile->types.items[sample_type].type);
}

const char *profile_type_unit(const struct profile *profile, size_t sample_type) {
    return pool_string(profile->pool, profile->types.items[sample_type].unit);
}

bool profile_find_type(const struct profile *profile, const char *name, size_t *sample_type) {
    struct bytes legacy = bytes_of(name);
    bytes_consume(&legacy, "inuse_");
    for (size_t i = 0; i < profile->types.count; i++) {
        if (strcmp(profile_type_name(profile, i), name) == 0 || bytes_is(legacy, profile_type_name(profile, i))) {
            *sample_type = i;
            return true;
        }
    }
    return false;
}

int64_t profile_total(const struct profile *profile, size_t sample_type) {
    const char *base_key = "pprof::base";
    bool may_have_base = pool_has_string(profile->pool, base_key);
    int64_t total = 0;
    int64_t base_total = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        int64_t value = wrapping_abs(profile_values(profile, i)[sample_type]);
        total = wrapping_add(total, value);
        if (!may_have_base)
            continue;
        const char *is_base = pool_label_text(profile->pool, profile->samples.items[i].labels, base_key);
        if (is_base && strcmp(is_base, "true") == 0)
            base_total = wrapping_add(base_total, value);
    }
    return base_total > 0 ? base_total : total;
}

static double seconds_in(const char *unit) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"nanoseconds", 1e-9}, {"microseconds", 1e-6}, {"milliseconds", 1e-3}, {"seconds", 1}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].seconds;
    return NAN;
}

double profile_seconds_per_unit(const struct profile *profile) {
    double seconds = seconds_in(profile_type_unit(profile, profile->default_type));
    if (isnan(seconds) && profile->period > 0)
        seconds = (double)profile->period * seconds_in(pool_string(profile->pool, profile->period_type.unit));
    return seconds;
}

static bool have_same_types(const struct profile *a, const struct profile *b) {
    if (a->types.count != b->types.count)
        return false;
    for (size_t i = 0; i < a->types.count; i++)
        if (a->types.items[i].type != b->types.items[i].type || a->types.items[i].unit != b->types.items[i].unit)
            return false;
    return true;
}

struct error *profile_merge(struct profile *into, const struct profile *other) {
    if (!have_same_types(into, other))
        return error_new("profiles with different sample types can't be added together");
    for (size_t i = 0; i < other->samples.count; i++)
        profile_add_sample(into, other->samples.items[i].stack, other->samples.items[i].labels,
                           profile_values(other, i));
    for (size_t i = 0; i < other->cumulative.count; i++) {
        int64_t *sum = vec_at(&into->cumulative, i);
        *sum = wrapping_add(*sum, other->cumulative.items[i]);
    }
    if (other->time && (!into->time || other->time < into->time))
        into->time = other->time;
    into->duration = wrapping_add(into->duration, other->duration);
    into->period = MAX(into->period, other->period);
    return NULL;
}

static void move_sample(struct profile *profile, size_t to, size_t from) {
    profile->samples.items[to] = profile->samples.items[from];
    memmove(profile_values(profile, to), profile_values(profile, from), profile->types.count * sizeof(int64_t));
}

static bool is_zero(const struct profile *profile, size_t sample) {
    for (size_t type = 0; type < profile->types.count; type++)
        if (profile_values(profile, sample)[type])
            return false;
    return true;
}

void profile_compact(struct profile *profile) {
    AUTO(pair_interner) seen = pair_interner_new();
    size_t distinct = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        size_t first = pair_interner_add(seen, profile->samples.items[i].labels, profile->samples.items[i].stack);
        if (first == distinct) {
            move_sample(profile, distinct++, i);
            continue;
        }
        int64_t *sums = profile_values(profile, first);
        for (size_t type = 0; type < profile->types.count; type++)
            sums[type] = wrapping_add(sums[type], profile_values(profile, i)[type]);
    }
    size_t kept = 0;
    for (size_t i = 0; i < distinct; i++)
        if (!is_zero(profile, i))
            move_sample(profile, kept++, i);
    profile->samples.count = kept;
    profile->values.count = kept * profile->types.count;
}
