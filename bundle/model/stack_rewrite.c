#include "model/stack_rewrite.h"

#include "base/interner.h"
#include "base/limit.h"
#include "parse/regex.h"

void stack_rewrite_frames(struct profile *profile, void (*replace)(void *context, frame_id frame, frame_list *out),
                          void *context) {
    /* The replacement of the frame with id i in `seen` is at starts[i] to starts[i + 1] in `replacements`. */
    AUTO(interner) seen = interner_new();
    AUTO_FREE frame_list replacements = {0};
    AUTO_VEC(size_t) starts = {0};
    vec_push(&starts, 0);
    AUTO_FREE frame_list frames = {0};
    vec_each(sample, &profile->samples) {
        struct stack stack = pool_stack(profile->pool, sample->stack);
        frames.count = 0;
        for (size_t i = 0; i < stack.depth; i++) {
            size_t id = interner_add(seen, KEY_OF(stack.frames[i]));
            if (id + 1 == starts.count) {
                replace(context, stack.frames[i], &replacements);
                vec_push(&starts, replacements.count);
            }
            for (size_t j = starts.items[id]; j < starts.items[id + 1]; j++)
                vec_push(&frames, *vec_at(&replacements, j));
        }
        size_t depth = MIN(frames.count, limit_value(LIMIT_STACK_DEPTH));
        sample->stack = pool_add_stack(profile->pool, frames.items, depth);
    }
}

struct frame_pruner {
    struct pool *pool;
    struct regex *drop, *keep;
    struct interner *tested; /* the functions that have been matched against those */
    VEC(bool) dropped;       /* the results, by id */
};

/* Removes one leading dot and the parameter list, as pprof does before matching. */
static struct bytes plain_name(struct bytes name) {
    bytes_consume(&name, ".");
    struct bytes rest = name;
    while (rest.length) {
        if (bytes_consume(&rest, "(anonymous namespace)"))
            continue;
        if (bytes_consume(&rest, "operator()"))
            continue;
        if (rest.data[0] == '(')
            break;
        rest = bytes_skip(rest, 1);
    }
    return bytes_prefix(name, name.length - rest.length);
}

static bool hit_match_limit(const struct frame_pruner *pruner) {
    return regex_hit_match_limit(pruner->drop) || (pruner->keep && regex_hit_match_limit(pruner->keep));
}

static bool should_drop(const struct frame_pruner *pruner, struct bytes name) {
    if (hit_match_limit(pruner) || !regex_matches(pruner->drop, name))
        return false;
    if (pruner->keep && regex_matches(pruner->keep, name))
        return false;
    return !hit_match_limit(pruner);
}

static bool is_dropped(struct frame_pruner *pruner, frame_id id) {
    const struct frame *frame = pool_frame(pruner->pool, id);
    if (frame->flags & FRAME_UNNAMED)
        return false;
    size_t position = interner_add(pruner->tested, KEY_OF(frame->function));
    if (position == pruner->dropped.count) {
        struct bytes name = plain_name(bytes_of(pool_function(pruner->pool, frame->function)));
        vec_push(&pruner->dropped, should_drop(pruner, name));
    }
    return pruner->dropped.items[position];
}

/* Writes the frames that remain backwards from `out`, and returns the new leaf.
 *
 * Like pprof, it works from the root, one location at a time: a frame together with those inlined into it. Within a
 * location, the outermost match removes itself and the frames inlined into it. A match also removes all later
 * locations, but only after a location without a match has been seen, because otherwise nothing of the stack would
 * remain. */
static frame_id *prune_stack(struct frame_pruner *pruner, struct stack stack, frame_id *out) {
    bool past_root = false;
    size_t end = stack.depth;
    while (end > 0) {
        size_t start = end - 1;
        while (start > 0 && pool_frame(pruner->pool, stack.frames[start - 1])->flags & FRAME_INLINED)
            start--;
        size_t first_kept = end;
        while (first_kept > start && !is_dropped(pruner, stack.frames[first_kept - 1]))
            first_kept--;
        bool matched = first_kept > start;
        if (first_kept == end && !past_root)
            first_kept = start;
        for (size_t i = end; i > first_kept; i--)
            *--out = stack.frames[i - 1];
        if (matched && past_root)
            break;
        if (!matched)
            past_root = true;
        end = start;
    }
    return out;
}

/* The input controls both the pattern and the names. So a match gets a low limit, and pruning stops once that is hit.
 */
static struct error *compile_anchored(struct arena *arena, const char *pattern, struct regex **regex) {
    enum { MATCH_LIMIT_DIVISOR = 50 };
    if (!*pattern)
        return NULL;
    struct error *err = regex_compile_in(arena, arena_printf(arena, "^(?:%s)\\z", pattern), regex);
    if (err)
        return err;
    regex_divide_match_limit(*regex, MATCH_LIMIT_DIVISOR);
    return NULL;
}

struct error *stack_rewrite_prune(struct profile *profile) {
    if (!profile->drop_frames)
        return NULL;
    AUTO(arena) arena = arena_new();
    AUTO(interner) tested = interner_new();
    struct frame_pruner pruner = {.pool = profile->pool, .tested = tested};
    struct error *err = compile_anchored(arena, pool_string(profile->pool, profile->drop_frames), &pruner.drop);
    if (!err)
        err = compile_anchored(arena, pool_string(profile->pool, profile->keep_frames), &pruner.keep);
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
