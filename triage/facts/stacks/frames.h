/* facts/stacks turns raw stacks into statements about the application's code. Each part builds on those before it:
 *
 *     function_name    parses a function's name
 *     roles, weights   hold the patterns and the numbers from the rule files
 *     function_table   gives each function its language and roles
 *     hidden_callers   recovers a native frame that unwinding skipped
 *     frames           reduces each stack to its application frames
 *     wait_site        says what a stack waits for, and where
 *     callgraph        records which application functions call which
 *     stack_set        sums the weights of a set of stacks by function
 *     attribution      chooses the function to blame for a set of stacks
 *
 * This header has `struct frames`: one target's view of the pool's stacks. An application stack is computed on first
 * use, and cached. */
#pragma once

#include "expr/value.h"
#include "facts/stacks/function_table.h"
#include "facts/stacks/weights.h"
#include "model/profile.h"

/* How an application frame was reached from the previous one. */
enum call_kind {
    CALL_DIRECT,
    CALL_FRAMEWORK, /* a framework dispatched to it */
    CALL_CALLBACK,  /* a library called it, or it (or the function that it is a closure of) is already on the stack */
};

enum { APP_FRAME_FUNCTION_BITS = 28, APP_FRAME_MAX_FUNCTION = (1 << APP_FRAME_FUNCTION_BITS) - 1 };

/* Packed into eight bytes, because a large profile has millions. */
struct app_frame {
    function_id function : APP_FRAME_FUNCTION_BITS;
    uint32_t kind : 2; /* an enum call_kind */
    bool inlined : 1;
    bool is_repeat : 1; /* an outer frame has the same function */
    uint32_t edge;      /* the call graph's edge that leads here; callgraph_new sets it */
};

/* A stack without the frames of the runtime, libraries and frameworks. */
struct app_stack {
    struct app_frame *frames; /* root first */
    size_t count;
    size_t middleware_count; /* how many of the first frames only pass a request on to a later `serving` frame */
    function_id root;        /* the outermost function outside the runtime; 0 if the stack is truncated */
    function_id entry;       /* where the innermost framework starts on a request, or 0 */
    unsigned roles;          /* the union of the roles of all frames, the dropped ones included */
    bool truncated;          /* the outer frames are missing */
    bool forwards;           /* the last frame calls a library function of the same name */
};

struct frames {
    struct arena *arena;
    struct pool *pool;
    const struct weights *weights;
    struct function_table *functions;
    const function_id *function_of_frame; /* a compact copy of the pool's, for loops over whole stacks */

    /* Private to frames.c. */
    struct frame_table *table;
    bool *is_root;                 /* by function: a stack that is known to be complete starts there */
    bool *marked_truncated;        /* by stack: its source says that it is truncated */
    struct app_stack **app_stacks; /* by stack */
    const char ***names;           /* by stack */
};

/* The result is allocated in `arena`, and borrows the rest. `profiles` are used to tell which stacks are truncated.
 * `sibling` is NULL, or belongs to another target of the same pool, whose function table is then reused. */
struct frames *frames_new(struct arena *arena, struct pool *pool, const struct roles *roles,
                          const struct weights *weights, const struct frames *sibling, struct profile *const *profiles,
                          size_t count);

/* The slow path of frames_app_stack. */
struct app_stack *frames_make_app_stack(struct frames *frames, stack_id id);

static inline struct app_stack *frames_app_stack(struct frames *frames, stack_id id) {
    if (!frames->app_stacks[id])
        frames->app_stacks[id] = frames_make_app_stack(frames, id);
    return frames->app_stacks[id];
}

/* Fills `calls`, which has an element for each application frame of the stack, with the pool's frame if its line or
 * address identifies its call to the next one, and otherwise with 0. */
void frames_call_sites(const struct frames *frames, stack_id id, frame_id *calls);

/* How many of a stack's innermost frames belong to the runtime. */
size_t frames_runtime_depth(const struct frames *frames, struct stack stack);

/* The innermost application function. Failing that, the innermost of a framework, and then of any library. */
function_id frames_site(struct frames *frames, stack_id id);

/* The kind of work that a stack does, such as "JSON", or NULL. The outermost matching frame below the application's
 * decides, and its function is stored in `matched`. */
const char *frames_stack_work(struct frames *frames, stack_id id, function_id *matched);

/* The names of a stack's functions, leaf first. */
struct texts frames_names(struct frames *frames, stack_id id);

static inline const struct function_info *frames_function(const struct frames *frames, function_id id) {
    return &frames->functions->functions[id];
}

/* The text of an interned part of a name, such as a function's `module`. */
static inline const char *frames_name_part(const struct frames *frames, uint32_t part) {
    return interner_key(frames->functions->name_parts, part).data;
}

/* The function at `depth` from the leaf. */
static inline function_id frames_id_at(const struct frames *frames, struct stack stack, size_t depth) {
    return frames->function_of_frame[stack.frames[depth]];
}

static inline const struct function_info *frames_function_at(const struct frames *frames, struct stack stack,
                                                             size_t depth) {
    return frames_function(frames, frames_id_at(frames, stack, depth));
}
