#include "facts/stacks/frames.h"

#include "facts/stacks/hidden_callers.h"

/* What the loops over whole stacks need to know about a frame, packed into eight bytes. */
struct frame_info {
    function_id function;
    uint16_t roles;
    bool is_app : 1, inlined : 1, has_line : 1, has_address : 1;
};

_Static_assert(ROLE_COUNT <= 16, "frame_info.roles has a bit for each role");

/* The state that depends on the pool alone, which its targets share. */
struct frame_table {
    struct frame_info *frames; /* by frame id */
    function_id *functions;    /* by frame id */
    size_t count;
    function_id *callees; /* from hidden_callers_index */
    /* The serial number of the stack that is being reduced, and of the last stack that had each function. */
    uint32_t stack_serial;
    uint32_t *last_by_function;
    uint32_t *last_by_parent; /* by a function's `parent`, which it shares with its closures */
};

static struct frame_table *frame_table_new(struct arena *arena, const struct function_table *functions) {
    size_t count = pool_frame_count(functions->pool);
    struct frame_table *table = arena_one(arena, struct frame_table);
    *table = (struct frame_table){
        .frames = arena_array(arena, struct frame_info, count),
        .functions = arena_array(arena, function_id, count),
        .count = count,
        .callees = hidden_callers_index(arena, functions),
        .last_by_function = arena_array(arena, uint32_t, functions->count),
        .last_by_parent = arena_array(arena, uint32_t, interner_count(functions->name_parts)),
    };
    for (frame_id id = 0; id < count; id++) {
        const struct frame *frame = pool_frame(functions->pool, id);
        const struct function_info *function = &functions->functions[frame->function];
        table->functions[id] = frame->function;
        table->frames[id] = (struct frame_info){
            .function = frame->function,
            .roles = (uint16_t)function->roles,
            .is_app = function->is_app,
            .inlined = frame->flags & FRAME_INLINED,
            .has_line = frame->line != 0,
            .has_address = function->language == LANGUAGE_NATIVE && frame->address,
        };
    }
    return table;
}

static struct frame_info frame_at(const struct frames *frames, struct stack stack, size_t depth) {
    return frames->table->frames[stack.frames[depth]];
}

size_t frames_runtime_depth(const struct frames *frames, struct stack stack) {
    size_t depth = 0;
    while (depth < stack.depth && roles_has(frame_at(frames, stack, depth).roles, ROLE_RUNTIME))
        depth++;
    return depth;
}

static function_id outermost_function(struct frames *frames, struct stack stack) {
    for (size_t depth = stack.depth; depth-- > 0;)
        if (!roles_has(frame_at(frames, stack, depth).roles, ROLE_RUNTIME))
            return frame_at(frames, stack, depth).function;
    return 0;
}

/* Notes the roots of the stacks that are known to be complete, and the stacks that are marked as truncated. */
static void find_roots(struct frames *frames, const struct profile *profile, bool *seen) {
    bool marks_truncation = profile->dump || profile->threads.count;
    vec_each(sample, &profile->samples) {
        /* In a dump, one stack can come with different labels, so every sample is read. */
        if (seen[sample->stack] && !profile->dump)
            continue;
        seen[sample->stack] = !profile->dump;
        struct stack stack = pool_stack(frames->pool, sample->stack);
        if (profile->dump && pool_find_label(frames->pool, sample->labels, LABEL_TRUNCATED))
            frames->marked_truncated[sample->stack] = true;
        else if (marks_truncation || (double)stack.depth < frames->weights->min_truncated_depth)
            frames->is_root[outermost_function(frames, stack)] = true;
    }
}

static bool covers_pool(const struct frames *frames, const struct pool *pool) {
    return frames->functions->count == pool_function_count(pool) && frames->table->count == pool_frame_count(pool);
}

struct frames *frames_new(struct arena *arena, struct pool *pool, const struct roles *roles,
                          const struct weights *weights, const struct frames *sibling, struct profile *const *profiles,
                          size_t count) {
    struct frames *frames = arena_one(arena, struct frames);
    *frames = (struct frames){
        .arena = arena,
        .pool = pool,
        .weights = weights,
        .is_root = arena_array(arena, bool, pool_function_count(pool)),
        .marked_truncated = arena_array(arena, bool, pool_stack_count(pool)),
        .app_stacks = arena_array(arena, struct app_stack *, pool_stack_count(pool)),
        .names = arena_array(arena, const char **, pool_stack_count(pool)),
    };
    if (sibling && covers_pool(sibling, pool)) {
        frames->functions = sibling->functions;
        frames->table = sibling->table;
    } else {
        frames->functions = function_table_new(arena, pool, roles);
        frames->table = frame_table_new(arena, frames->functions);
    }
    frames->function_of_frame = frames->table->functions;
    AUTO_FREE bool *seen = xcalloc(pool_stack_count(pool), sizeof *seen);
    for (size_t i = 0; i < count; i++)
        find_roots(frames, profiles[i], seen);
    return frames;
}

/* Go truncates stacks silently. A deep stack is assumed to be truncated unless a shallow one has the same root. */
static bool is_truncated(const struct frames *frames, stack_id id, function_id root) {
    if (frames->is_root[root] || roles_has(frames_function(frames, root)->roles, ROLE_ENTRY))
        return false;
    double depth = (double)pool_stack(frames->pool, id).depth;
    return frames->marked_truncated[id] || depth >= frames->weights->min_truncated_depth;
}

/* Marks a function or a parent as being on the current stack. Returns whether it was already. */
static bool mark_on_stack(const struct frame_table *table, uint32_t *last_stack) {
    bool was_there = *last_stack == table->stack_serial;
    *last_stack = table->stack_serial;
    return was_there;
}

static struct app_frame new_app_frame(struct frames *frames, function_id function, enum call_kind kind, bool inlined) {
    struct frame_table *table = frames->table;
    return (struct app_frame){
        .function = function & APP_FRAME_MAX_FUNCTION,
        .kind = kind,
        .inlined = inlined,
        .is_repeat = mark_on_stack(table, &table->last_by_function[function]),
    };
}

/* A line identifies a call site, and so does an address. The addresses of the two innermost frames are not trusted:
 * the leaf may not have set up its frame pointer yet, which hides its caller. */
static frame_id call_site_at(const struct frames *frames, struct stack stack, size_t depth) {
    struct frame_info frame = frame_at(frames, stack, depth);
    if (frame.has_line || (frame.has_address && depth > 1 && frame_at(frames, stack, depth - 1).is_app))
        return stack.frames[depth];
    return 0;
}

void frames_call_sites(const struct frames *frames, stack_id id, frame_id *calls) {
    struct stack stack = pool_stack(frames->pool, id);
    size_t count = 0;
    for (size_t depth = stack.depth; depth-- > 0;)
        if (frame_at(frames, stack, depth).is_app)
            calls[count++] = call_site_at(frames, stack, depth);
}

static void add_app_frames(struct frames *frames, struct stack stack, struct app_stack *app) {
    size_t count_at_entry = 0;
    size_t count_at_serving = 0;
    enum call_kind kind = CALL_DIRECT;
    frames->table->stack_serial++;
    for (size_t depth = stack.depth; depth-- > 0;) {
        struct frame_info frame = frame_at(frames, stack, depth);
        app->roles |= frame.roles;
        if (roles_has(frame.roles, ROLE_ENTRY) && (!app->entry || app->count > count_at_entry)) {
            app->entry = frame.function;
            count_at_entry = app->count;
        }
        if (roles_has(frame.roles, ROLE_SERVING))
            count_at_serving = app->count;
        if (frame.is_app) {
            app->middleware_count = count_at_serving;
            uint32_t parent = frames_function(frames, frame.function)->parent;
            if (mark_on_stack(frames->table, &frames->table->last_by_parent[parent]))
                kind = CALL_CALLBACK;
            app->frames[app->count++] = new_app_frame(frames, frame.function, kind, frame.inlined);
            kind = CALL_DIRECT;
        } else if (roles_has(frame.roles, ROLE_FRAMEWORK) || roles_has(frame.roles, ROLE_ENTRY)) {
            kind = CALL_FRAMEWORK;
        } else if (!roles_has(frame.roles, ROLE_RUNTIME)) {
            kind = CALL_CALLBACK;
        }
    }
}

static bool innermost_forwards(struct frames *frames, struct stack stack) {
    size_t depth = 0;
    while (depth < stack.depth && !frame_at(frames, stack, depth).is_app)
        depth++;
    if (depth == 0 || depth == stack.depth)
        return false;
    return frames_function_at(frames, stack, depth)->method == frames_function_at(frames, stack, depth - 1)->method;
}

struct app_stack *frames_make_app_stack(struct frames *frames, stack_id id) {
    struct stack stack = pool_stack(frames->pool, id);
    function_id hidden = 0;
    if (frames->table->callees)
        hidden = hidden_callers_find(frames->functions, frames->table->callees, stack);
    size_t count = hidden ? 1 : 0;
    for (size_t depth = 0; depth < stack.depth; depth++)
        if (frame_at(frames, stack, depth).is_app)
            count++;

    struct app_stack *app = arena_one(frames->arena, struct app_stack);
    app->frames = arena_array(frames->arena, struct app_frame, count);
    add_app_frames(frames, stack, app);
    if (hidden)
        app->frames[app->count++] = new_app_frame(frames, hidden, CALL_DIRECT, false);
    app->forwards = innermost_forwards(frames, stack);
    function_id root = outermost_function(frames, stack);
    /* An interpreter's own frames make complete stacks deep. */
    app->truncated = !roles_has(app->roles, ROLE_INTERPRETER) && is_truncated(frames, id, root);
    app->root = app->truncated ? 0 : root;
    return app;
}

function_id frames_site(struct frames *frames, stack_id id) {
    const struct app_stack *app = frames_app_stack(frames, id);
    if (app->count)
        return app->frames[app->count - 1].function;
    struct stack stack = pool_stack(frames->pool, id);
    if (stack.depth == 0)
        return 0;
    for (size_t depth = 0; depth < stack.depth; depth++)
        if (roles_has(frame_at(frames, stack, depth).roles, ROLE_FRAMEWORK))
            return frame_at(frames, stack, depth).function;
    size_t depth = frames_runtime_depth(frames, stack);
    return frames_id_at(frames, stack, depth < stack.depth ? depth : 0);
}

const char *frames_stack_work(struct frames *frames, stack_id id, function_id *matched) {
    struct stack stack = pool_stack(frames->pool, id);
    const char *outermost_work = NULL;
    for (size_t depth = 0; depth < stack.depth && !frame_at(frames, stack, depth).is_app; depth++) {
        function_id function = frame_at(frames, stack, depth).function;
        const char *work = function_table_work(frames->functions, function);
        if (work) {
            outermost_work = work;
            *matched = function;
        }
    }
    return outermost_work;
}

struct texts frames_names(struct frames *frames, stack_id id) {
    struct stack stack = pool_stack(frames->pool, id);
    if (!frames->names[id]) {
        frames->names[id] = arena_array(frames->arena, const char *, stack.depth);
        for (size_t depth = 0; depth < stack.depth; depth++)
            frames->names[id][depth] = pool_function(frames->pool, frames_id_at(frames, stack, depth));
    }
    return (struct texts){frames->names[id], stack.depth};
}
