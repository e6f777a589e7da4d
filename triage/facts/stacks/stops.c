#include "facts/stacks/stops.h"

const struct wait stops_running = {"running", WAIT_BUSY, 0};

static bool is_runtime(struct code *code, struct stack stack, size_t depth) {
    return code_has_role(code_function(code, code_frame_function(code, stack, depth))->roles, ROLE_RUNTIME);
}

/* Where a stripped program has no function to name, its innermost frame still says which file to symbolise. */
static size_t stripped_depth(struct code *code, struct stack stack, size_t otherwise) {
    for (size_t depth = 0; depth < stack.depth; depth++) {
        const struct frame *frame = pool_frame(code_pool(code), stack.frames[depth]);
        if (frame->flags & FRAME_UNNAMED && frame->mapping && !code_function(code, frame->function)->provided)
            return depth;
    }
    return otherwise;
}

struct stop stops_find(struct code *code, const struct roles *roles, stack_id id, const char *state) {
    struct stack stack = pool_stack(code_pool(code), id);
    AUTO_FREE char *as_frame = state ? xasprintf("[%s]", state) : NULL;
    struct stop stop = {.wait = as_frame ? roles_wait(roles, bytes_of(as_frame)) : NULL};

    /* The outermost word wins: a select inside an HTTP client is a wait for another service.
     * Only a lock or a pool stays what it is, wherever it is waited for. */
    size_t own = 0;
    size_t caller = 0;
    for (; own < stack.depth && !code_function(code, code_frame_function(code, stack, own))->own; own++) {
        const struct wait *wait = code_wait(code, code_frame_function(code, stack, own));
        if (!wait || (stop.wait && stop.wait->class >= WAIT_POOL && wait->class < WAIT_POOL))
            continue;
        stop.wait = wait;
        caller = own + 1;
    }
    stop.wait = stop.wait ? stop.wait : &stops_running;
    if (stack.depth == 0)
        return stop;

    bool queued = stops_is_lock(stop.wait) || stop.wait->class == WAIT_POOL;
    stop.depth = queued ? caller - (caller && stop.wait->class == WAIT_POOL) : own;
    while (queued && stop.depth + 1 < stack.depth && is_runtime(code, stack, stop.depth))
        stop.depth++;
    for (bool past_root = stop.depth >= stack.depth; past_root;
         past_root = stop.depth > 0 && is_runtime(code, stack, stop.depth))
        stop.depth--;
    if (is_runtime(code, stack, stop.depth))
        stop.depth = stripped_depth(code, stack, stop.depth);
    const struct frame *frame = pool_frame(code_pool(code), stack.frames[stop.depth]);
    stop.site = frame->function;
    stop.line = frame->line;
    stop.queue = stops_is_lock(stop.wait) ? code_function(code, stop.site)->owner
                                          : (uint64_t)(stop.wait->number + 1) << 32 | stop.site;
    return stop;
}
