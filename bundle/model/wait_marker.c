#include "model/wait_marker.h"

#include <string.h>

static const struct {
    const char *name, *frame_name;
} kinds[WAIT_KIND_COUNT] = {
    [WAIT_KIND_OTHER] = {"other", "[other]"},
    [WAIT_KIND_LOCK] = {"lock", "[lock]"},
    [WAIT_KIND_CONDITION] = {"condition", "[condition]"},
    [WAIT_KIND_DISK] = {"disk", "[disk]"},
    [WAIT_KIND_NETWORK] = {"network", "[network]"},
    [WAIT_KIND_SLEEP] = {"sleep", "[sleep]"},
};

bool wait_marker_parse_kind(struct bytes name, enum wait_kind *kind) {
    for (enum wait_kind each = 0; each < WAIT_KIND_COUNT; each++) {
        if (bytes_is(name, kinds[each].name)) {
            *kind = each;
            return true;
        }
    }
    return false;
}

static stack_id add_marker(struct pool *pool, struct stack callers, struct frame marker, enum wait_kind kind) {
    marker.flags |= FRAME_WAIT_MARKER | (uint32_t)kind << FRAME_WAIT_KIND_SHIFT;
    AUTO_FREE frame_id *frames = xcalloc(callers.depth + 1, sizeof *frames);
    frames[0] = pool_add_frame(pool, marker);
    for (size_t i = 0; i < callers.depth; i++)
        frames[i + 1] = callers.frames[i];
    return pool_add_stack(pool, frames, callers.depth + 1);
}

stack_id wait_marker_add(struct pool *pool, struct stack stack, enum wait_kind kind) {
    struct frame marker = {.function = pool_add_function(pool, bytes_of(kinds[kind].frame_name))};
    return add_marker(pool, stack, marker, kind);
}

bool wait_marker_kind(const struct frame *frame, enum wait_kind *kind) {
    if (!(frame->flags & FRAME_WAIT_MARKER))
        return false;
    *kind = (enum wait_kind)(frame->flags >> FRAME_WAIT_KIND_SHIFT);
    return true;
}

static bool ends_in_marker(const struct pool *pool, stack_id id, enum wait_kind *kind) {
    struct stack stack = pool_stack(pool, id);
    return stack.depth > 0 && wait_marker_kind(pool_frame(pool, stack.frames[0]), kind);
}

static struct sample marker_to_label(struct pool *pool, struct sample sample, enum wait_kind kind) {
    struct labels old_labels = pool_labels(pool, sample.labels);
    AUTO_VEC(struct label) labels = {0};
    vec_each(label, &old_labels)
        vec_push(&labels, *label);
    vec_push(&labels, (struct label){.key = pool_add_string(pool, bytes_of(LABEL_WAIT_KIND)),
                                     .text = pool_add_string(pool, bytes_of(kinds[kind].name))});
    struct stack stack = pool_stack(pool, sample.stack);
    return (struct sample){.stack = pool_add_stack(pool, stack.frames + 1, stack.depth - 1),
                           .labels = pool_add_labels(pool, labels.items, labels.count)};
}

static bool has_marker(const struct profile *profile) {
    enum wait_kind kind = WAIT_KIND_OTHER;
    vec_each(sample, &profile->samples)
        if (ends_in_marker(profile->pool, sample->stack, &kind))
            return true;
    return false;
}

struct profile *wait_marker_to_labels(const struct profile *profile) {
    if (!has_marker(profile))
        return NULL;
    struct profile *copy = profile_new_like(profile);
    for (size_t i = 0; i < profile->samples.count; i++) {
        struct sample sample = profile->samples.items[i];
        enum wait_kind kind = WAIT_KIND_OTHER;
        if (ends_in_marker(profile->pool, sample.stack, &kind))
            sample = marker_to_label(profile->pool, sample, kind);
        profile_add_sample(copy, sample.stack, sample.labels, profile_values(profile, i));
    }
    return copy;
}

/* A label with an unknown value is the program's own, and stays. */
static void label_to_marker(struct pool *pool, struct sample *sample) {
    const struct label *found = pool_find_label(pool, sample->labels, LABEL_WAIT_KIND);
    enum wait_kind kind = WAIT_KIND_OTHER;
    if (!found || !wait_marker_parse_kind(bytes_of(pool_string(pool, found->text)), &kind))
        return;
    struct labels labels = pool_labels(pool, sample->labels);
    AUTO_VEC(struct label) others = {0};
    vec_each(label, &labels)
        if (label != found)
            vec_push(&others, *label);
    sample->labels = others.count ? pool_add_labels(pool, others.items, others.count) : 0;
    sample->stack = wait_marker_add(pool, pool_stack(pool, sample->stack), kind);
}

static void migrate_plain_leaf(struct pool *pool, struct sample *sample, enum wait_kind kind) {
    struct stack stack = pool_stack(pool, sample->stack);
    if (stack.depth == 0)
        return;
    const struct frame *leaf = pool_frame(pool, stack.frames[0]);
    /* An unnamed frame in a program that is called "disk" is "[disk]" too. */
    if (leaf->flags & (FRAME_UNNAMED | FRAME_WAIT_MARKER))
        return;
    if (strcmp(pool_function(pool, leaf->function), kinds[kind].frame_name) == 0)
        sample->stack = add_marker(pool, (struct stack){stack.frames + 1, stack.depth - 1}, *leaf, kind);
}

void wait_marker_restore(struct profile *profile) {
    struct pool *pool = profile->pool;
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        if (!pool_has_function(pool, kinds[kind].frame_name))
            continue;
        vec_each(sample, &profile->samples)
            migrate_plain_leaf(pool, sample, kind);
    }
    if (!pool_has_string(pool, LABEL_WAIT_KIND))
        return;
    vec_each(sample, &profile->samples)
        label_to_marker(pool, sample);
}
