/* What is known about each function of a pool: its language, its roles and the parts of its name. It depends on the
 * pool and the rule files alone, so all the targets of a bundle share one table. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "facts/stacks/roles.h"

struct function_info {
    const char *name;
    enum language language;
    unsigned roles;  /* a bit for each enum role */
    bool is_app;     /* application code, which can be blamed: not the runtime, a library or a framework */
    bool is_system;  /* its object file or source file shows that it is not application code */
    bool is_wrapper; /* a closure or middleware, which is a poor name for the work below it */
    bool is_closure;
    bool is_method;
    /* The parts of struct function_name, interned. 0 is the empty part. */
    uint32_t module, package, parent, method, owner;
};

struct function_table {
    const struct pool *pool;
    const struct roles *roles;
    struct function_info *functions; /* by function id */
    size_t count;
    struct interner *name_parts;
    uint32_t main_package; /* the part "main" */

    /* Pattern matches that are made on first use. */
    struct function_matches *matches; /* by function id */
    struct interner *states;
    VEC(const struct wait_reason *) state_waits;
};

/* The table is allocated in `arena`, and borrows the rest. */
struct function_table *function_table_new(struct arena *arena, const struct pool *pool, const struct roles *roles);

/* Like `is_app`, for a name that need not be in the pool, such as that of a goroutine's creator. */
bool function_table_name_is_app(const struct function_table *table, const char *name);

/* What a stack waits for if it ends in this frame, or NULL. */
const struct wait_reason *function_table_wait(struct function_table *table, frame_id id);

/* What a thread in a dump's state, such as "chan send", waits for, or NULL. `state` must live as long as the pool. */
const struct wait_reason *function_table_state_wait(struct function_table *table, enum language language,
                                                    const char *state);

/* These return what the functions of the same names in roles.h do. */
const char *function_table_work(struct function_table *table, function_id id);
const char *function_table_handle_kept(struct function_table *table, function_id id);
const char *function_table_handle_opened(const struct function_table *table, function_id id);
