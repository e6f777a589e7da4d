#include "facts/stacks/wait_site.h"

const struct wait_reason wait_running = {"running", WAIT_BUSY, 0};

/* A stack's wait, and how many frames from the leaf belong to it. */
struct wait_match {
    const struct wait_reason *wait;
    size_t frame_count;
};

static bool is_runtime(struct frames *frames, struct stack stack, size_t depth) {
    return roles_has(frames_function_at(frames, stack, depth)->roles, ROLE_RUNTIME);
}

/* Whether an outer frame's wait replaces the one that was found further in, which may be NULL.
 *
 * Normally it does: a select inside an HTTP client is a call to another service. But a lock or a pool stays what it is
 * under any caller. And a thread in a pool's code waits for the pool only if it is parked, not if it is connecting. */
static bool overrides(const struct wait_reason *outer, const struct wait_reason *inner) {
    if (outer->class == WAIT_POOL)
        return inner && (inner->class == WAIT_REST || inner->class == WAIT_PAUSE || inner->class == WAIT_SEND ||
                         inner->class == WAIT_POOL);
    return !inner || wait_is_lock(outer) || inner->class < WAIT_POOL;
}

/* Walks outwards from the leaf to the innermost application frame, which is at `app_depth`. That frame may be the
 * application's own pool. Native programs also have their own locks, which sleep in a latch or a semaphore many frames
 * further in, so the walk continues through native application frames. */
static struct wait_match classify(struct frames *frames, struct stack stack, size_t app_depth,
                                  const struct wait_reason *by_state) {
    struct wait_match found = {by_state, 0};
    for (size_t depth = 0; depth < stack.depth; depth++) {
        bool native = frames_function_at(frames, stack, depth)->language == LANGUAGE_NATIVE;
        if (depth >= app_depth && (!found.wait || (depth > app_depth && !native)))
            break;
        const struct wait_reason *wait = function_table_wait(frames->functions, stack.frames[depth]);
        if (!wait || (depth >= app_depth && wait->class < WAIT_POOL))
            continue;
        if (overrides(wait, found.wait))
            found = (struct wait_match){wait, depth + 1};
    }
    return found;
}

/* The innermost unnamed frame of a stripped program, which at least names the file that lacks symbols. */
static size_t stripped_depth(struct frames *frames, struct stack stack, size_t fallback) {
    for (size_t depth = 0; depth < stack.depth; depth++) {
        const struct frame *frame = pool_frame(frames->pool, stack.frames[depth]);
        if (frame->flags & FRAME_UNNAMED && frame->mapping && !frames_function(frames, frame->function)->is_system)
            return depth;
    }
    return fallback;
}

/* The first frame from `depth` outwards that is not the runtime's. Failing that, the outermost such frame. */
static size_t named_depth(struct frames *frames, struct stack stack, size_t depth) {
    while (depth < stack.depth && is_runtime(frames, stack, depth))
        depth++;
    if (depth < stack.depth)
        return depth;
    depth = stack.depth - 1;
    while (depth > 0 && is_runtime(frames, stack, depth))
        depth--;
    if (is_runtime(frames, stack, depth))
        return stripped_depth(frames, stack, depth);
    return depth;
}

struct wait_site wait_site_find(struct frames *frames, stack_id id, const char *state) {
    struct stack stack = pool_stack(frames->pool, id);
    const struct wait_reason *by_state = NULL;
    if (state) {
        enum language language = LANGUAGE_GO;
        if (stack.depth > 0)
            language = frames_function_at(frames, stack, 0)->language;
        by_state = function_table_state_wait(frames->functions, language, state);
    }
    size_t app_depth = 0;
    while (app_depth < stack.depth && !frames_function_at(frames, stack, app_depth)->is_app)
        app_depth++;
    struct wait_match found = classify(frames, stack, app_depth, by_state);
    struct wait_site site = {.wait = found.wait ? found.wait : &wait_running};
    if (stack.depth == 0)
        return site;

    site.depth = app_depth;
    if (wait_is_lock(site.wait))
        site.depth = found.frame_count;
    else if (site.wait->class == WAIT_POOL && found.frame_count)
        site.depth = found.frame_count - 1;
    site.depth = named_depth(frames, stack, site.depth);
    const struct frame *frame = pool_frame(frames->pool, stack.frames[site.depth]);
    const struct function_info *function = frames_function(frames, frame->function);
    site.function = frame->function;
    site.line = frame->line;
    if (wait_is_lock(site.wait))
        site.group = function->is_method ? function->owner : function->parent;
    else
        site.group = (uint64_t)(site.wait->id + 1) << 32 | site.function;
    return site;
}

const char *wait_site_state(const struct profile *profile, labels_id labels) {
    if (profile->go_text && profile->kind != PROFILE_THREAD)
        return "unknown";
    return labels ? pool_label_text(profile->pool, labels, LABEL_STATE) : NULL;
}
