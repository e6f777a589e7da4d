/* What one bundle shows of a program's code: what each function is, and each stack reduced to the frames that
 * could be to blame. Both are worked out when first asked for, and once. */
#pragma once

#include "facts/stacks/roles.h"
#include "model/profile.h"

/* Parts of names are small ids, which are equal where the parts are. 0 is none. */
struct function {
    const char *name;
    unsigned roles;
    bool own;      /* not the runtime's, a library's or a framework's, so it can be to blame */
    bool provided; /* the file that it lies in says that it is not the application's */
    bool wrapper;  /* a closure or middleware: a poor name for what happens under it */
    bool closure, has_type, native;
    uint32_t module, package, parent, method;
    uint32_t owner; /* its type, or else its package: what its locks and queues are taken to belong to */
};

/* How an own frame was reached from the own frame above it. */
enum approach {
    APPROACH_DIRECT,
    APPROACH_FRAMEWORK, /* through a framework, which chose it */
    APPROACH_CALLBACK,  /* through a library, or as a function that is already running, or its closure */
};

/* There is one for every own frame of every stack, so it is kept small. */
struct step {
    function_id function;
    uint32_t call : 29;    /* the frame, if its line or its address says where it calls the next step; else 0 */
    uint32_t approach : 2; /* an enum approach */
    uint32_t inlined : 1;
};

struct trail {
    const struct step *steps; /* the own frames, root first */
    size_t count;
    function_id root;  /* the outermost frame outside the runtime; 0 where the stack is cut */
    function_id entry; /* where the innermost framework starts on a request; or 0 */
    unsigned roles;    /* of all its frames together */
    bool cut;          /* it has lost its outer frames */
};

struct code;

/* It lives in `arena`, and borrows the rest. The profiles are what cut stacks are told by. `sibling` is NULL, or that
 * of another target in the same pool, whose knowledge of functions it shares. */
struct code *code_new(struct arena *arena, struct pool *pool, const struct roles *roles, const struct code *sibling,
                      struct profile *const *profiles, size_t count);

struct pool *code_pool(const struct code *code);
const struct function *code_function(struct code *code, function_id id);
const struct trail *code_trail(struct code *code, stack_id id);

/* The name of a part of a function's name. */
const char *code_part(const struct code *code, uint32_t part);

const struct wait *code_wait(struct code *code, function_id id);
const char *code_work(struct code *code, function_id id);

/* How many of a stack's innermost frames are the runtime's. */
size_t code_runtime_depth(struct code *code, struct stack stack);

/* The innermost own function; in a stack with none, the innermost outside the runtime. */
function_id code_site(struct code *code, stack_id id);

static inline bool code_has_role(unsigned roles, enum role role) {
    return roles >> role & 1;
}

static inline function_id code_frame_function(const struct code *code, struct stack stack, size_t index) {
    return pool_frame(code_pool(code), stack.frames[index])->function;
}
