#include "facts/stacks/frames.h"

#include "facts/stacks/hidden_callers.h"

/* What the loops over whole stacks need to know about a frame. */
struct frame_info {
    function_id function;
    uint32_t parent; /* its function's */
    uint16_t roles;
    bool is_app, inlined, has_line, has_address;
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
            .parent = function->parent,
            .roles = (uint16_t)function->roles,
            .is_app = function->is_app,
            .inlined = frame->flags & FRAME_INLINED,
            .has_line = frame->line != 0,
            .has_address = function->language == LANGUAGE_NATIVE && frame->address,
        };
    }
    return table;
}

static const struct frame_info *frame_at(const struct frames *frames, struct stack stack, size_t depth) {
    return &frames->table->frames[stack.frames[depth]];
}

size_t frames_runtime_depth(const struct frames *frames, struct stack stack) {
    size_t depth = 0;
    while (depth < stack.depth && roles_has(frame_at(frames, stack, depth)->roles, ROLE_RUNTIME))
        depth++;
    return depth;
}

static function_id outermost_function(struct frames *frames, struct stack stack) {
    for (size_t depth = stack.depth; depth-- > 0;)
        if (!roles_has(frame_at(frames, stack, depth)->roles, ROLE_RUNTIME))
            return frame_at(frames, stack, depth)->function;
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

static void frames_free(void *object) {
    struct frames *frames = object;
    pair_interner_free(frames->app_frame_ids);
    vec_free(&frames->app_frames);
    vec_free(&frames->app_callers);
    vec_free(&frames->keys);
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
        .app_frame_ids = pair_interner_new(),
    };
    arena_defer(arena, frames_free, frames);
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

/* An application frame is interned by a pair of numbers. The first is the caller's site, or its function if it has no
 * site, with a bit to tell which. The second is the frame's function, with its flags in the low bits. */
enum { KEY_IS_SITE = 1, KEY_CALLER_SHIFT = 1 };
enum { KEY_IS_REPEAT = 1, KEY_INLINED = 2, KEY_KIND_SHIFT = 2, KEY_KIND_MASK = 3, KEY_FUNCTION_SHIFT = 4 };

static uint32_t caller_key(function_id function, frame_id site) {
    if (site)
        return site << KEY_CALLER_SHIFT | KEY_IS_SITE;
    return function << KEY_CALLER_SHIFT;
}

static uint32_t callee_key(struct frame_table *table, function_id function, enum call_kind kind, bool inlined) {
    bool is_repeat = mark_on_stack(table, &table->last_by_function[function]);
    uint32_t key = function << KEY_FUNCTION_SHIFT | kind << KEY_KIND_SHIFT;
    key |= inlined ? KEY_INLINED : 0;
    key |= is_repeat ? KEY_IS_REPEAT : 0;
    return key;
}

static function_id callee_of_key(struct id_pair key) {
    return key.second >> KEY_FUNCTION_SHIFT;
}

static void add_app_frame(struct frames *frames, struct id_pair key) {
    uint32_t site_or_function = key.first >> KEY_CALLER_SHIFT;
    struct app_caller caller = {.function = site_or_function};
    if (key.first & KEY_IS_SITE)
        caller = (struct app_caller){frames->function_of_frame[site_or_function], site_or_function};
    vec_push(&frames->app_callers, caller);
    vec_push(&frames->app_frames, (struct app_frame){.function = callee_of_key(key),
                                                     .kind = (key.second >> KEY_KIND_SHIFT) & KEY_KIND_MASK,
                                                     .inlined = key.second & KEY_INLINED,
                                                     .is_repeat = key.second & KEY_IS_REPEAT});
}

/* A line identifies a call site, and so does an address. The addresses of the two innermost frames are not trusted:
 * the leaf may not have set up its frame pointer yet, which hides its caller. */
static frame_id call_site_at(const struct frames *frames, struct stack stack, size_t depth) {
    const struct frame_info *frame = frame_at(frames, stack, depth);
    if (frame->has_line || (frame->has_address && depth > 1 && frame_at(frames, stack, depth - 1)->is_app))
        return stack.frames[depth];
    return 0;
}

/* Puts the keys of the stack's application frames in `keys`, and fills in `app`'s counts, roles and entry. `hidden` is
 * a function to add at the end, or 0. */
static void reduce_stack(struct frames *frames, struct stack stack, function_id hidden, struct app_stack *app) {
    struct frame_table *table = frames->table;
    struct id_pair *keys = vec_extend(&frames->keys, stack.depth + 1);
    uint32_t count = 0;
    uint32_t count_at_entry = 0;
    uint32_t count_at_serving = 0;
    uint32_t caller = 0;
    enum call_kind kind = CALL_DIRECT;
    table->stack_serial++;
    for (size_t depth = stack.depth; depth-- > 0;) {
        const struct frame_info *frame = frame_at(frames, stack, depth);
        app->roles |= frame->roles;
        if (roles_has(frame->roles, ROLE_ENTRY) && (!app->entry || count > count_at_entry)) {
            app->entry = frame->function;
            count_at_entry = count;
        }
        if (roles_has(frame->roles, ROLE_SERVING))
            count_at_serving = count;
        if (frame->is_app) {
            app->middleware_count = count_at_serving;
            if (mark_on_stack(table, &table->last_by_parent[frame->parent]))
                kind = CALL_CALLBACK;
            keys[count++] = (struct id_pair){caller, callee_key(table, frame->function, kind, frame->inlined)};
            caller = caller_key(frame->function, call_site_at(frames, stack, depth));
            kind = CALL_DIRECT;
        } else if (roles_has(frame->roles, ROLE_FRAMEWORK) || roles_has(frame->roles, ROLE_ENTRY)) {
            kind = CALL_FRAMEWORK;
        } else if (!roles_has(frame->roles, ROLE_RUNTIME)) {
            kind = CALL_CALLBACK;
        }
    }
    if (hidden)
        keys[count++] = (struct id_pair){caller, callee_key(table, hidden, CALL_DIRECT, false)};
    app->count = count;
}

static bool innermost_forwards(struct frames *frames, struct stack stack) {
    size_t depth = 0;
    while (depth < stack.depth && !frame_at(frames, stack, depth)->is_app)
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
    struct app_stack summary = {.forwards = innermost_forwards(frames, stack)};
    reduce_stack(frames, stack, hidden, &summary);
    function_id root = outermost_function(frames, stack);
    /* An interpreter's own frames make complete stacks deep. */
    summary.truncated = !roles_has(summary.roles, ROLE_INTERPRETER) && is_truncated(frames, id, root);
    summary.root = summary.truncated ? 0 : root;

    struct id_pair *keys = frames->keys.items;
    /* The root, which is known only now, is the caller of the first frame. */
    if (summary.count && summary.root != callee_of_key(keys[0]))
        keys[0].first = caller_key(summary.root, 0);
    struct app_stack *app = arena_alloc(frames->arena, 1, sizeof *app + summary.count * sizeof *app->frame_ids);
    *app = summary;
    pair_interner_add_all(frames->app_frame_ids, keys, app->count, app->frame_ids);
    for (size_t i = 0; i < summary.count; i++)
        if (app->frame_ids[i] == frames->app_frames.count)
            add_app_frame(frames, keys[i]);
    return app;
}

function_id frames_site(struct frames *frames, stack_id id) {
    const struct app_stack *app = frames_app_stack(frames, id);
    if (app->count)
        return frames_app_frame(frames, app, app->count - 1).function;
    struct stack stack = pool_stack(frames->pool, id);
    if (stack.depth == 0)
        return 0;
    for (size_t depth = 0; depth < stack.depth; depth++)
        if (roles_has(frame_at(frames, stack, depth)->roles, ROLE_FRAMEWORK))
            return frame_at(frames, stack, depth)->function;
    size_t depth = frames_runtime_depth(frames, stack);
    return frames_id_at(frames, stack, depth < stack.depth ? depth : 0);
}

const char *frames_stack_work(struct frames *frames, stack_id id, function_id *matched) {
    struct stack stack = pool_stack(frames->pool, id);
    const char *outermost_work = NULL;
    for (size_t depth = 0; depth < stack.depth && !frame_at(frames, stack, depth)->is_app; depth++) {
        function_id function = frame_at(frames, stack, depth)->function;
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
