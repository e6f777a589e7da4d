#include "facts/stacks/wait_site.h"

const struct wait_reason wait_running = {"running", WAIT_BUSY, 0};

/* The frame that says what the wait is, and how many frames from the leaf belong to the wait. */
struct wait_match {
    const struct wait_reason *wait;
    size_t frame_count;
};

static bool is_runtime(struct frames *frames, struct stack stack, size_t depth) {
    return roles_has(frames_function_at(frames, stack, depth)->roles, ROLE_RUNTIME);
}

/* The outer frame wins: a select inside an HTTP client is a call to another service. A lock or a pool stays what it is
 * under any caller. A pool that is busy connecting, and not waiting its turn, is not waited for. */
static bool overrides(const struct wait_reason *outer, const struct wait_reason *inner) {
    if (outer->class == WAIT_POOL)
        return inner && (inner->class == WAIT_REST || inner->class == WAIT_PAUSE || inner->class == WAIT_SEND ||
                         inner->class == WAIT_POOL);
    return !inner || wait_is_lock(outer) || inner->class < WAIT_POOL;
}

/* `app_depth` is that of the innermost application frame. Applications have pools of their own, and native ones have
 * locks of their own too, which may sleep in a latch or a semaphore many frames further down. */
static struct wait_match classify(struct frames *frames, struct stack stack, size_t app_depth,
                                  const struct wait_reason *by_state) {
    struct wait_match found = {by_state, 0};
    for (size_t depth = 0; depth < stack.depth; depth++) {
        bool native = frames_function_at(frames, stack, depth)->language == LANGUAGE_NATIVE;
        if (depth >= app_depth && (!found.wait || (depth > app_depth && !native)))
            break;
        const struct wait_reason *wait = frames_wait(frames, stack.frames[depth]);
        if (!wait || (depth >= app_depth && wait->class < WAIT_POOL))
            continue;
        if (overrides(wait, found.wait))
            found = (struct wait_match){wait, depth + 1};
    }
    return found;
}

/* Where a stripped program has no function to name, its innermost frame still says which file lacks symbols. */
static size_t stripped_depth(struct frames *frames, struct stack stack, size_t fallback) {
    for (size_t depth = 0; depth < stack.depth; depth++) {
        const struct frame *frame = pool_frame(frames_pool(frames), stack.frames[depth]);
        if (frame->flags & FRAME_UNNAMED && frame->mapping && !frames_function(frames, frame->function)->is_system)
            return depth;
    }
    return fallback;
}

/* The first frame from `depth` outwards that is not the runtime's; or else the outermost such frame. */
static size_t named_depth(struct frames *frames, struct stack stack, size_t depth) {
    while (depth < stack.depth && is_runtime(frames, stack, depth))
        depth++;
    if (depth < stack.depth)
        return depth;
    depth = stack.depth - 1;
    while (depth > 0 && is_runtime(frames, stack, depth))
        depth--;
    return is_runtime(frames, stack, depth) ? stripped_depth(frames, stack, depth) : depth;
}

struct wait_site wait_site_find(struct frames *frames, stack_id id, const char *state) {
    struct stack stack = pool_stack(frames_pool(frames), id);
    const struct wait_reason *by_state = NULL;
    if (state)
        by_state = frames_state_wait(frames, stack.depth ? frames_function_at(frames, stack, 0)->language : 0, state);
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
    const struct frame *frame = pool_frame(frames_pool(frames), stack.frames[site.depth]);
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
