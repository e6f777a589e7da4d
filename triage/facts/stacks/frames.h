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

#include "base/pair_interner.h"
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

/* An application function, and how it was reached. A large profile has millions of frames but few distinct ones, so
 * each is stored once, and stacks hold their ids. */
struct app_frame {
    function_id function;
    uint32_t edge; /* the call graph's edge that leads here; callgraph_new sets it, and a frame made later has 0 */
    uint8_t kind;  /* an enum call_kind */
    bool inlined;
    bool is_repeat; /* an outer frame has the same function */
};

/* Where an application frame was called from. */
struct app_caller {
    function_id function; /* the application function above it, or else the stack's root; 0 if it is the root */
    frame_id site;        /* the pool's frame of that function, if its line or address identifies the call; or 0 */
};

/* A stack without the frames of the runtime, libraries and frameworks. */
struct app_stack {
    uint32_t count;
    uint32_t middleware_count; /* how many of the first frames only pass a request on to a later `serving` frame */
    function_id root;          /* the outermost function outside the runtime; 0 if the stack is truncated */
    function_id entry;         /* where the innermost framework starts on a request, or 0 */
    uint16_t roles;            /* the union of the roles of all frames, the dropped ones included */
    bool truncated;            /* the outer frames are missing */
    bool forwards;             /* the last frame calls a library function of the same name */
    uint32_t frame_ids[];      /* root first; use frames_app_frame */
};

struct frames {
    struct arena *arena;
    struct pool *pool;
    const struct weights *weights;
    struct function_table *functions;
    const function_id *function_of_frame; /* a compact copy of the pool's, for loops over whole stacks */
    VEC(struct app_frame) app_frames;     /* by id, for the application stacks that have been made */
    VEC(struct app_caller) app_callers;   /* by the same id */

    /* Private to frames.c. */
    struct pair_interner *app_frame_ids;
    VEC(struct id_pair) keys; /* of the frames of the stack that is being reduced */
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

static inline const struct app_stack *frames_app_stack(struct frames *frames, stack_id id) {
    if (!frames->app_stacks[id])
        frames->app_stacks[id] = frames_make_app_stack(frames, id);
    return frames->app_stacks[id];
}

/* The frame at `index` from the root. */
static inline struct app_frame frames_app_frame(const struct frames *frames, const struct app_stack *stack,
                                                size_t index) {
    return frames->app_frames.items[stack->frame_ids[index]];
}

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
