#include "views/select/sample_filter.h"

#include "views/select/label_filter.h"
#include "views/select/name_pattern.h"

enum { MARK_KNOWN = 1, MARK_FOCUS = 2, MARK_IGNORE = 4, MARK_HIDDEN = 8, MARK_START = 16 };

struct sample_filter {
    struct pool *pool;
    struct name_pattern *focus, *ignore, *hide, *show, *show_from;
    struct label_filter *tag_focus, *tag_ignore;
    uint8_t *marks; /* the MARK_ flags of each frame id; 0 until it is first seen */
    frame_id *kept; /* scratch space for one stack */
    size_t kept_capacity;
    struct arena *arena;
};

bool sample_filter_is_set(const struct sample_filter_options *options) {
    return options->focus || options->ignore || options->hide || options->show || options->show_from ||
           options->tag_focus || options->tag_ignore;
}

struct error *sample_filter_compile(struct arena *arena, struct pool *pool, const struct sample_filter_options *options,
                                    struct sample_filter **filter) {
    struct sample_filter *compiled = arena_one(arena, struct sample_filter);
    *filter = compiled;
    *compiled = (struct sample_filter){
        .arena = arena, .pool = pool, .marks = arena_array(arena, uint8_t, pool_frame_count(pool))};
    const struct {
        const char *name, *text;
        struct name_pattern **pattern;
    } patterns[] = {
        {"focus", options->focus, &compiled->focus},
        {"ignore", options->ignore, &compiled->ignore},
        {"hide", options->hide, &compiled->hide},
        {"show", options->show, &compiled->show},
        {"show-from", options->show_from, &compiled->show_from},
    };
    struct error *err = NULL;
    for (size_t i = 0; i < COUNT_OF(patterns) && !err; i++)
        err = error_wrap(name_pattern_compile(arena, pool, patterns[i].text, patterns[i].pattern), "--%s",
                         patterns[i].name);
    if (!err)
        err = error_wrap(label_filter_compile(arena, pool, options->tag_focus, &compiled->tag_focus), "--tag-focus");
    if (!err)
        err = error_wrap(label_filter_compile(arena, pool, options->tag_ignore, &compiled->tag_ignore), "--tag-ignore");
    return err;
}

static uint8_t compute_marks(const struct sample_filter *filter, const struct frame *frame) {
    uint8_t marks = MARK_KNOWN;
    if (filter->focus && name_pattern_matches_frame(filter->focus, frame))
        marks |= MARK_FOCUS;
    if (filter->ignore && name_pattern_matches_frame(filter->ignore, frame))
        marks |= MARK_IGNORE;
    if (filter->hide && name_pattern_matches_frame(filter->hide, frame))
        marks |= MARK_HIDDEN;
    if (filter->show && !name_pattern_matches_frame(filter->show, frame))
        marks |= MARK_HIDDEN;
    if (!filter->show_from || name_pattern_matches_frame(filter->show_from, frame))
        marks |= MARK_START;
    return marks;
}

/* Applies hide, show and show_from. Returns the empty stack if no frame is left. */
static stack_id without_hidden(struct sample_filter *filter, struct stack stack) {
    if (stack.depth > filter->kept_capacity) {
        filter->kept_capacity = stack.depth * 2;
        filter->kept = arena_array(filter->arena, frame_id, filter->kept_capacity);
    }
    size_t count = 0;
    size_t depth = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        uint8_t marks = filter->marks[stack.frames[i]];
        if (marks & MARK_HIDDEN)
            continue;
        filter->kept[count++] = stack.frames[i];
        if (marks & MARK_START)
            depth = count;
    }
    return pool_add_stack(filter->pool, filter->kept, depth);
}

static bool keep_sample(struct sample_filter *filter, struct sample *sample) {
    if (filter->tag_focus && !label_filter_matches(filter->tag_focus, sample->labels))
        return false;
    if (filter->tag_ignore && label_filter_matches(filter->tag_ignore, sample->labels))
        return false;
    struct stack stack = pool_stack(filter->pool, sample->stack);
    unsigned marks = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        frame_id frame = stack.frames[i];
        if (!filter->marks[frame])
            filter->marks[frame] = compute_marks(filter, pool_frame(filter->pool, frame));
        marks |= filter->marks[frame];
    }
    if ((marks & MARK_IGNORE) || (filter->focus && !(marks & MARK_FOCUS)))
        return false;
    if (!(marks & MARK_HIDDEN) && !filter->show_from)
        return true;
    sample->stack = without_hidden(filter, stack);
    return sample->stack != 0;
}

void sample_filter_apply(struct sample_filter *filter, struct profile *profile) {
    size_t kept = 0;
    for (size_t i = 0; i < profile->samples.count; i++) {
        if (!keep_sample(filter, &profile->samples.items[i]))
            continue;
        profile->samples.items[kept] = profile->samples.items[i];
        memmove(profile_values(profile, kept), profile_values(profile, i), profile->types.count * sizeof(int64_t));
        kept++;
    }
    profile->samples.count = kept;
    profile->values.count = kept * profile->types.count;
}
