/* What one bundle shows of a program's code: each function's language, module and roles, and each stack reduced to
 * the application's frames. Both are worked out on first use, and kept. */
#pragma once

#include "expr/value.h"
#include "facts/stacks/roles.h"
#include "facts/stacks/weights.h"
#include "model/profile.h"

/* Parts of names are small ids, which are equal where the parts are. 0 is none. */
struct function_info {
    const char *name;
    enum language language;
    unsigned roles;
    bool is_app;     /* not the runtime's, a library's or a framework's, so it can be to blame */
    bool is_system;  /* its object or source file says that it is not the application's */
    bool is_wrapper; /* a closure or middleware: a poor name for what happens under it */
    bool is_closure;
    bool is_method;
    uint32_t module, package, parent, method;
    uint32_t owner; /* its type, or else its package */
};

/* How an application frame was reached from the one above it. */
enum call_kind {
    CALL_DIRECT,
    CALL_FRAMEWORK, /* through a framework, which chose it */
    CALL_CALLBACK,  /* through a library; or it is already on the stack, or a closure of a function that is */
};

struct app_frame {
    function_id function;
    frame_id call; /* the frame, if its line or address says where it calls the next one; else 0 */
    uint32_t edge; /* the call graph's edge that leads here; callgraph_new sets it */
    uint8_t kind;  /* an enum call_kind */
    bool inlined;
};

struct app_stack {
    struct app_frame *frames; /* root first */
    size_t count;
    size_t middleware_count; /* the first frames: those above the last that has the role `serving` and calls on */
    function_id root;        /* the outermost frame outside the runtime; 0 if the stack is truncated */
    function_id entry;       /* where the innermost framework starts on a request; or 0 */
    unsigned roles;          /* of all its frames together */
    bool truncated;          /* it has lost its outer frames */
    bool forwards;           /* its last frame calls a library's function of the same name */
};

struct frames;

/* It lives in `arena`, and borrows the rest. `profiles` show which stacks are truncated. `sibling` is NULL, or that of
 * another target in the same pool, whose knowledge of functions it shares. */
struct frames *frames_new(struct arena *arena, struct pool *pool, const struct roles *roles,
                          const struct weights *weights, const struct frames *sibling, struct profile *const *profiles,
                          size_t count);

struct pool *frames_pool(const struct frames *frames);
const struct weights *frames_weights(const struct frames *frames);
const struct function_info *frames_function(struct frames *frames, function_id id);
struct app_stack *frames_app_stack(struct frames *frames, stack_id id);

/* For a name that need not be in the pool, such as that of a goroutine's creator. */
bool frames_name_is_app(const struct frames *frames, const char *name);

/* The text of a part of a function's name. */
const char *frames_name_part(const struct frames *frames, uint32_t part);

/* These give what roles.h does, for a function of the pool. */

const char *frames_work(struct frames *frames, function_id id);
const char *frames_handle_kept(struct frames *frames, function_id id);
const char *frames_handle_opened(struct frames *frames, function_id id);

/* What a stack waits for if it ends in this frame, or NULL. */
const struct wait_reason *frames_wait(struct frames *frames, frame_id id);

/* What a dump's state, such as "chan send", waits for; or NULL. `state` must live as long as the pool. */
const struct wait_reason *frames_state_wait(struct frames *frames, enum language language, const char *state);

/* How many of a stack's innermost frames are the runtime's. */
size_t frames_runtime_depth(struct frames *frames, struct stack stack);

/* The innermost application function. In a stack with none, the innermost of a framework, or else of any library. */
function_id frames_site(struct frames *frames, stack_id id);

/* What a stack's time goes to, by the outermost frame below the application's that says so; or NULL. */
const char *frames_stack_work(struct frames *frames, stack_id id, function_id *frame);

/* A stack's functions, leaf first. */
struct texts frames_names(struct frames *frames, stack_id id);

/* The function at `depth` from the leaf. */
static inline function_id frames_id_at(const struct frames *frames, struct stack stack, size_t depth) {
    return pool_frame(frames_pool(frames), stack.frames[depth])->function;
}

static inline const struct function_info *frames_function_at(struct frames *frames, struct stack stack, size_t depth) {
    return frames_function(frames, frames_id_at(frames, stack, depth));
}
