#include "facts/stacks/object_files.h"

#include "facts/stacks/function_name.h"

struct known_file {
    unsigned roles;
    bool known;
};

typedef VEC(struct known_file) known_files;

static unsigned roles_of_file(const struct roles *roles, struct known_file *file, struct bytes name) {
    if (!file->known) {
        AUTO_FREE char *marked = xasprintf("@%.*s", BYTES_ARG(name));
        *file = (struct known_file){roles_of(roles, LANGUAGE_NATIVE, bytes_of(marked)), true};
    }
    return file->roles;
}

unsigned *object_files_roles(struct arena *arena, const struct pool *pool, const struct roles *roles) {
    unsigned *by_function = arena_array(arena, unsigned, pool_function_count(pool));
    AUTO_FREE bool *seen = xcalloc(pool_function_count(pool), sizeof *seen);
    AUTO_FREE known_files objects = {0};
    AUTO_FREE known_files sources = {0};
    for (frame_id id = 1; id < pool_frame_count(pool); id++) {
        const struct frame *frame = pool_frame(pool, id);
        if (!frame->mapping)
            continue;
        if (!seen[frame->function] &&
            (frame->flags & FRAME_UNNAMED ||
             function_name_parse(bytes_of(pool_function(pool, frame->function))).language == LANGUAGE_NATIVE))
            by_function[frame->function] = ~0U;
        seen[frame->function] = true;
        if (!by_function[frame->function])
            continue;
        struct bytes object = bytes_base_name(bytes_of(pool_string(pool, pool_mapping(pool, frame->mapping)->file)));
        by_function[frame->function] &=
            roles_of_file(roles, vec_at(&objects, frame->mapping), object) |
            roles_of_file(roles, vec_at(&sources, frame->file), bytes_of(pool_string(pool, frame->file)));
    }
    return by_function;
}

bool *object_files_java_functions(struct arena *arena, const struct pool *pool) {
    static const char *const endings[] = {".java", ".kt", ".scala", ".groovy"};
    bool *is_java = arena_array(arena, bool, pool_function_count(pool));
    for (frame_id id = 1; id < pool_frame_count(pool); id++) {
        const struct frame *frame = pool_frame(pool, id);
        struct bytes file = bytes_of(pool_string(pool, frame->file));
        for (size_t i = 0; i < COUNT_OF(endings); i++)
            is_java[frame->function] |= bytes_ends_with(file, endings[i]);
    }
    return is_java;
}

static bool has_native_code(struct frames *frames) {
    const struct pool *pool = frames_pool(frames);
    for (function_id id = 1; id < pool_function_count(pool); id++)
        if (function_name_parse(bytes_of(pool_function(pool, id))).language == LANGUAGE_NATIVE &&
            frames_function(frames, id)->is_app)
            return true;
    return false;
}

function_id *hidden_callers_index(struct arena *arena, struct frames *frames) {
    if (!has_native_code(frames))
        return NULL;
    const struct pool *pool = frames_pool(frames);
    function_id *callees = arena_array(arena, function_id, pool_frame_count(pool));
    AUTO_FREE bool *several = xcalloc(pool_frame_count(pool), sizeof *several);
    for (stack_id id = 1; id < pool_stack_count(pool); id++) {
        struct stack stack = pool_stack(pool, id);
        for (size_t i = 1; i < stack.depth; i++) {
            frame_id call = stack.frames[i];
            const struct frame *callee = pool_frame(pool, stack.frames[i - 1]);
            if (!callee->address || callee->flags || callees[call] == callee->function)
                continue;
            const struct function_info *function = frames_function(frames, callee->function);
            if (function->language != LANGUAGE_NATIVE || !function->is_app)
                continue;
            several[call] |= callees[call] != 0;
            callees[call] = several[call] ? 0 : callee->function;
        }
    }
    return callees;
}

function_id hidden_callers_find(struct frames *frames, const function_id *callees, struct stack stack) {
    const struct pool *pool = frames_pool(frames);
    for (size_t i = 1; i < stack.depth; i++) {
        const struct frame *callee = pool_frame(pool, stack.frames[i - 1]);
        if (frames_function(frames, callee->function)->is_app)
            break;
        if (callees[stack.frames[i]] && callee->mapping != pool_frame(pool, stack.frames[i])->mapping)
            return callees[stack.frames[i]];
    }
    return 0;
}
