#include "model/stack_rewrite.h"

#include "base/interner.h"
#include "base/limit.h"
#include "parse/regex.h"

void stack_rewrite_frames(struct profile *profile, void (*replace)(void *context, frame_id frame, frame_list *out),
                          void *context) {
    AUTO(interner) asked = interner_new();
    AUTO_FREE frame_list answers = {0};
    AUTO_VEC(size_t) starts = {0}; /* of each answer, and of the next to come */
    AUTO_FREE frame_list frames = {0};
    vec_push(&starts, 0);
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        frames.count = 0;
        for (size_t i = 0; i < stack.depth; i++) {
            size_t answer = interner_add(asked, KEY_OF(stack.frames[i]));
            if (answer + 1 == starts.count) {
                replace(context, stack.frames[i], &answers);
                vec_push(&starts, answers.count);
            }
            for (size_t at = starts.items[answer]; at < starts.items[answer + 1]; at++)
                vec_push(&frames, *vec_at(&answers, at));
        }
        sample->stack = pool_add_stack(profile->pool, frames.items, MIN(frames.count, limit_value(LIMIT_STACK_DEPTH)));
    }
}

struct frame_pruner {
    struct pool *pool;
    struct regex *drop, *keep;
    struct interner *judged;
    VEC(bool) dropped;
};

/* Without one leading dot, and without its parameters. */
static struct bytes plain_name(struct bytes name) {
    bytes_consume(&name, ".");
    struct bytes rest = name;
    while (rest.length) {
        if (bytes_consume(&rest, "(anonymous namespace)") || bytes_consume(&rest, "operator()"))
            continue;
        if (rest.data[0] == '(')
            break;
        rest = bytes_skip(rest, 1);
    }
    return bytes_prefix(name, name.length - rest.length);
}

static bool has_given_up(const struct frame_pruner *pruner) {
    return regex_hit_match_limit(pruner->drop) || (pruner->keep && regex_hit_match_limit(pruner->keep));
}

static bool is_to_drop(const struct frame_pruner *pruner, struct bytes name) {
    return !has_given_up(pruner) && regex_matches(pruner->drop, name) &&
           !(pruner->keep && regex_matches(pruner->keep, name)) && !has_given_up(pruner);
}

static bool is_dropped(struct frame_pruner *pruner, frame_id id) {
    const struct frame *frame = pool_frame(pruner->pool, id);
    if (frame->flags & FRAME_UNNAMED)
        return false;
    size_t position = interner_add(pruner->judged, KEY_OF(frame->function));
    if (position == pruner->dropped.count) {
        struct bytes name = plain_name(bytes_of(pool_function(pruner->pool, frame->function)));
        vec_push(&pruner->dropped, is_to_drop(pruner, name));
    }
    return pruner->dropped.items[position];
}

/* Goes from the root, a location at a time: a frame with those inlined into it. Matches at the very root cut nothing
 * that they called, or no stack would be left. What stays is put before `kept`, and its start is returned. */
static frame_id *prune_stack(struct frame_pruner *pruner, struct stack stack, frame_id *kept) {
    bool past_root = false;
    for (size_t end = stack.depth, start = 0; end > 0; end = start) {
        start = end - 1;
        while (start > 0 && pool_frame(pruner->pool, stack.frames[start - 1])->flags & FRAME_INLINED)
            start--;
        size_t cut = end;
        while (cut > start && !is_dropped(pruner, stack.frames[cut - 1]))
            cut--;
        bool matched = cut > start;
        for (size_t i = end; i > (cut == end && !past_root ? start : cut); i--)
            *--kept = stack.frames[i - 1];
        if (matched && past_root)
            break;
        past_root |= !matched;
    }
    return kept;
}

/* The file chooses both the pattern and the names, so a match gets few steps, and one that needs more is the last. */
static struct error *compile_whole(struct arena *arena, const char *pattern, struct regex **regex) {
    enum { PARTS_OF_THE_CAP = 50 };
    struct error *err = *pattern ? regex_compile_in(arena, arena_printf(arena, "^(?:%s)\\z", pattern), regex) : NULL;
    if (*regex)
        regex_divide_match_limit(*regex, PARTS_OF_THE_CAP);
    return err;
}

struct error *stack_rewrite_prune(struct profile *profile) {
    if (!profile->drop_frames)
        return NULL;
    AUTO(arena) arena = arena_new();
    AUTO(interner) judged = interner_new();
    struct frame_pruner pruner = {.pool = profile->pool, .judged = judged};
    struct error *err = compile_whole(arena, pool_string(profile->pool, profile->drop_frames), &pruner.drop);
    if (!err)
        err = compile_whole(arena, pool_string(profile->pool, profile->keep_frames), &pruner.keep);
    profile->drop_frames = profile->keep_frames = 0;
    if (err || !pruner.drop)
        return error_wrap(err, "the frames that it asks to have dropped were kept");
    AUTO_FREE frame_list kept = {0};
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        frame_id *end = vec_at(&kept, stack.depth);
        frame_id *leaf = prune_stack(&pruner, stack, end);
        sample->stack = pool_add_stack(profile->pool, leaf, (size_t)(end - leaf));
    }
    vec_free(&pruner.dropped);
    return NULL;
}
