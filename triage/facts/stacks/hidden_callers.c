#include "facts/stacks/hidden_callers.h"

static bool is_native_app(const struct function_info *function) {
    return function->language == LANGUAGE_NATIVE && function->is_app;
}

static bool has_native_app_code(const struct function_table *table) {
    for (function_id id = 1; id < table->count; id++)
        if (is_native_app(&table->functions[id]))
            return true;
    return false;
}

function_id *hidden_callers_index(struct arena *arena, const struct function_table *table) {
    if (!has_native_app_code(table))
        return NULL;
    const struct pool *pool = table->pool;
    function_id *callees = arena_array(arena, function_id, pool_frame_count(pool));
    AUTO_FREE bool *is_indirect = xcalloc(pool_frame_count(pool), sizeof *is_indirect);
    for (stack_id id = 1; id < pool_stack_count(pool); id++) {
        struct stack stack = pool_stack(pool, id);
        for (size_t depth = 1; depth < stack.depth; depth++) {
            frame_id call = stack.frames[depth];
            const struct frame *callee = pool_frame(pool, stack.frames[depth - 1]);
            if (!is_native_app(&table->functions[callee->function]))
                continue;
            if (!callee->address || callee->flags || callees[call] == callee->function)
                continue;
            if (callees[call])
                is_indirect[call] = true;
            callees[call] = is_indirect[call] ? 0 : callee->function;
        }
    }
    return callees;
}

function_id hidden_callers_find(const struct function_table *table, const function_id *callees, struct stack stack) {
    for (size_t depth = 1; depth < stack.depth; depth++) {
        frame_id call = stack.frames[depth];
        const struct frame *callee = pool_frame(table->pool, stack.frames[depth - 1]);
        if (table->functions[callee->function].is_app)
            break;
        if (callees[call] && callee->mapping != pool_frame(table->pool, call)->mapping)
            return callees[call];
    }
    return 0;
}
