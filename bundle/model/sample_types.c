#include "model/sample_types.h"

bool sample_types_find(const struct profile *profile, size_t type, const struct profile *other, size_t *position) {
    const char *name = profile_type_name(profile, type);
    AUTO_FREE char *current_name = xasprintf("inuse_%s", name); /* a legacy heap profile says only "space" */
    bool found = profile_find_type(other, name, position);
    if (!found)
        found = profile_find_type(other, current_name, position);
    return found && strcmp(profile_type_unit(profile, type), profile_type_unit(other, *position)) == 0;
}

static bool is_shared(const struct profile *profile, size_t type, const struct profile *other) {
    size_t position = 0;
    return sample_types_find(profile, type, other, &position);
}

/* Compacts a table of `width` columns down to the given ones, which are in ascending order. Returns its new size. */
static size_t keep_columns(int64_t *values, size_t size, size_t width, const size_t *columns, size_t count) {
    size_t kept = 0;
    for (size_t row = 0; row + width <= size; row += width)
        for (size_t i = 0; i < count; i++)
            values[kept++] = values[row + columns[i]];
    return kept;
}

void sample_types_keep_shared(struct profile *profile, const struct profile *other, size_t *type) {
    size_t width = profile->types.count;
    AUTO_VEC(size_t) columns = {0};
    size_t wanted = *type;
    for (size_t i = 0; i < width; i++) {
        if (i == wanted)
            *type = columns.count;
        if (is_shared(profile, i, other))
            vec_push(&columns, i);
    }
    if (columns.count == width)
        return;
    for (size_t i = 0; i < columns.count; i++)
        profile->types.items[i] = profile->types.items[columns.items[i]];
    profile->types.count = columns.count;
    profile->default_type = *type;
    profile->values.count =
        keep_columns(profile->values.items, profile->values.count, width, columns.items, columns.count);
    profile->cumulative.count =
        keep_columns(profile->cumulative.items, profile->cumulative.count, width, columns.items, columns.count);
}

bool sample_types_merge_shared(struct profile *into, const struct profile *other, size_t *type) {
    if (!is_shared(into, *type, other))
        return false;
    sample_types_keep_shared(into, other, type);
    AUTO(profile) converted = profile_new_like(into);
    converted->time = other->time;
    converted->duration = other->duration;
    converted->period = other->period;
    AUTO_VEC(size_t) columns = {0};
    AUTO_VEC(int64_t) values = {0};
    for (size_t i = 0; i < into->types.count; i++)
        sample_types_find(into, i, other, vec_at(&columns, i));
    for (size_t sample = 0; sample < other->samples.count; sample++) {
        for (size_t i = 0; i < columns.count; i++)
            *vec_at(&values, i) = profile_values(other, sample)[columns.items[i]];
        profile_add_sample(converted, other->samples.items[sample].stack, other->samples.items[sample].labels,
                           values.items);
    }
    AUTO(error) err = profile_merge(into, converted);
    return !err;
}
