#include "views/select/sample_filter.h"

#include "views/select/label_filter.h"
#include "views/select/name_pattern.h"

enum { MARK_KNOWN = 1, MARK_FOCUS = 2, MARK_IGNORE = 4, MARK_HIDDEN = 8, MARK_START = 16 };

struct sample_filter {
    struct pool *pool;
    struct name_pattern *focus, *ignore, *hide, *show, *show_from;
    struct label_filter *tag_focus, *tag_ignore;
    uint8_t *marks; /* by frame */
    frame_id *kept; /* room for one stack */
    size_t room;
    struct arena *arena;
};

bool sample_filter_is_set(const struct sample_filter_options *terms) {
    return terms->focus || terms->ignore || terms->hide || terms->show || terms->show_from || terms->tag_focus ||
           terms->tag_ignore;
}

struct error *sample_filter_compile(struct arena *arena, struct pool *pool, const struct sample_filter_options *terms,
                                    struct sample_filter **filter) {
    struct sample_filter *made = *filter = arena_one(arena, struct sample_filter);
    *made = (struct sample_filter){
        .arena = arena, .pool = pool, .marks = arena_array(arena, uint8_t, pool_frame_count(pool))};
    const struct {
        const char *name, *text;
        struct name_pattern **pattern;
    } patterns[] = {
        {"focus", terms->focus, &made->focus},
        {"ignore", terms->ignore, &made->ignore},
        {"hide", terms->hide, &made->hide},
        {"show", terms->show, &made->show},
        {"show-from", terms->show_from, &made->show_from},
    };
    struct error *err = NULL;
    for (size_t i = 0; i < COUNT_OF(patterns) && !err; i++)
        err = error_wrap(name_pattern_compile(arena, pool, patterns[i].text, patterns[i].pattern), "--%s",
                         patterns[i].name);
    if (!err)
        err = error_wrap(label_filter_compile(arena, pool, terms->tag_focus, &made->tag_focus), "--tag-focus");
    if (!err)
        err = error_wrap(label_filter_compile(arena, pool, terms->tag_ignore, &made->tag_ignore), "--tag-ignore");
    return err;
}

/* A filter that is not set lets everything through: `otherwise` says which answer does that. */
static bool matches(struct name_pattern *pattern, const struct frame *frame, bool otherwise) {
    return pattern ? name_pattern_matches_frame(pattern, frame) : otherwise;
}

static uint8_t mark(struct sample_filter *filter, frame_id id) {
    const struct frame *frame = pool_frame(filter->pool, id);
    bool hidden = matches(filter->hide, frame, false) || !matches(filter->show, frame, true);
    return filter->marks[id] =
               (uint8_t)(MARK_KNOWN | (matches(filter->focus, frame, true) ? MARK_FOCUS : 0) |
                         (matches(filter->ignore, frame, false) ? MARK_IGNORE : 0) |
                         (matches(filter->show_from, frame, true) ? MARK_START : 0) | (hidden ? MARK_HIDDEN : 0));
}

/* Gives the empty stack if no frame is left. */
static stack_id without_hidden(struct sample_filter *filter, struct stack stack) {
    if (stack.depth > filter->room) {
        filter->room = stack.depth * 2;
        filter->kept = arena_array(filter->arena, frame_id, filter->room);
    }
    size_t count = 0;
    size_t depth = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        uint8_t marks = filter->marks[stack.frames[i]];
        if (marks & MARK_HIDDEN)
            continue;
        filter->kept[count++] = stack.frames[i];
        depth = marks & MARK_START ? count : depth;
    }
    return pool_add_stack(filter->pool, filter->kept, depth);
}

static bool keep_sample(struct sample_filter *filter, struct sample *sample) {
    if ((filter->tag_focus && !label_filter_matches(filter->tag_focus, sample->labels)) ||
        (filter->tag_ignore && label_filter_matches(filter->tag_ignore, sample->labels)))
        return false;
    struct stack stack = pool_stack(filter->pool, sample->stack);
    unsigned marks = 0;
    for (size_t i = 0; i < stack.depth; i++)
        marks |= filter->marks[stack.frames[i]] ? filter->marks[stack.frames[i]] : mark(filter, stack.frames[i]);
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
        memmove(profile_values(profile, kept++), profile_values(profile, i), profile->types.count * sizeof(int64_t));
    }
    profile->samples.count = kept;
    profile->values.count = kept * profile->types.count;
}
