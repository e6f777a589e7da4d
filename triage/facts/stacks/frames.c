#include "facts/stacks/frames.h"

#include "base/interner.h"
#include "facts/stacks/object_files.h"

enum { NOT_APP_ROLES = 1U << ROLE_RUNTIME | 1U << ROLE_LIBRARY | 1U << ROLE_FRAMEWORK | 1U << ROLE_ENTRY };

struct function_cache {
    struct function_info function;
    struct bytes matched_as;
    const struct wait_reason *wait;
    const char *work;
    bool wait_known, work_known;
};

/* What the loops over whole stacks need of a frame, in eight bytes. */
struct frame_cache {
    function_id function;
    uint16_t roles;
    bool known : 1, is_app : 1, inlined : 1, has_line : 1, has_address : 1;
};

_Static_assert(ROLE_COUNT <= 16, "a cached frame has a bit for each role");

/* What depends on the pool alone, so that its targets share it. */
struct pool_cache {
    size_t pool_size; /* its functions and frames when this was made */
    struct interner *parts, *states;
    VEC(const struct wait_reason *) state_waits;
    struct function_cache *functions;
    struct frame_cache *frames;
    unsigned *object_roles; /* by function */
    bool *is_java;          /* by function */
    function_id *callees;   /* by frame; NULL where the application has no native code */
    VEC(uint32_t) seen_in;  /* by the `parent` of a function: the number of the last stack that had it */
    uint32_t stack_number;
};

struct frames {
    struct arena *arena;
    struct pool *pool;
    const struct roles *roles;
    const struct weights *weights;
    struct pool_cache *cache;
    bool *is_root;                 /* by function: a stack that is certainly whole starts there */
    bool *marked_truncated;        /* by stack: its source says so */
    struct app_stack **app_stacks; /* by stack */
    const char ***names;           /* by stack */
};

struct pool *frames_pool(const struct frames *frames) {
    return frames->pool;
}

const struct weights *frames_weights(const struct frames *frames) {
    return frames->weights;
}

const char *frames_name_part(const struct frames *frames, uint32_t part) {
    return interner_key(frames->cache->parts, part).data;
}

static unsigned roles_of_name(const struct frames *frames, struct function_name parts, unsigned object_roles) {
    unsigned roles = roles_of(frames->roles, parts.language, parts.whole) | object_roles;
    if (roles_has(roles, ROLE_APPLICATION) || roles_has(roles, ROLE_HANDLER))
        roles &= ~(unsigned)NOT_APP_ROLES;
    return roles;
}

bool frames_name_is_app(const struct frames *frames, const char *name) {
    return !(roles_of_name(frames, function_name_parse(bytes_of(name)), 0) & NOT_APP_ROLES);
}

/* Not inlined, so that looking up a known function stays cheap. */
__attribute__((noinline)) static void describe_function(struct frames *frames, function_id id) {
    struct pool_cache *cache = frames->cache;
    const char *name = pool_function(frames->pool, id);
    struct function_name parts = function_name_parse(bytes_of(name));
    if (cache->is_java[id])
        parts.language = LANGUAGE_JAVA;
    unsigned roles = roles_of_name(frames, parts, cache->object_roles[id]);
    cache->functions[id].matched_as = parts.whole;
    cache->functions[id].function = (struct function_info){
        .name = name,
        .language = parts.language,
        .roles = roles,
        .is_app = *name && !(roles & NOT_APP_ROLES),
        .is_system = cache->object_roles[id] & NOT_APP_ROLES,
        .is_wrapper = !roles_has(roles, ROLE_HANDLER) && (parts.is_closure || roles_has(roles, ROLE_MIDDLEWARE)),
        .is_closure = parts.is_closure,
        .is_method = !bytes_equal(parts.owner, parts.package),
        .module = interner_add(cache->parts, parts.module),
        .package = interner_add(cache->parts, parts.package),
        .parent = interner_add(cache->parts, parts.parent),
        .method = interner_add(cache->parts, parts.method),
        .owner = interner_add(cache->parts, parts.owner),
    };
}

static struct function_cache *cached_function(struct frames *frames, function_id id) {
    if (!frames->cache->functions[id].function.name)
        describe_function(frames, id);
    return &frames->cache->functions[id];
}

const struct function_info *frames_function(struct frames *frames, function_id id) {
    return &cached_function(frames, id)->function;
}

const struct wait_reason *frames_wait(struct frames *frames, frame_id id) {
    const struct frame *frame = pool_frame(frames->pool, id);
    struct function_cache *cached = cached_function(frames, frame->function);
    if (!cached->wait_known) {
        cached->wait = roles_wait(frames->roles, cached->function.language, cached->matched_as);
        cached->wait_known = true;
    }
    enum wait_kind kind = WAIT_KIND_OTHER;
    if (!cached->wait && wait_marker_kind(frame, &kind))
        return roles_wait_of_kind(frames->roles, kind);
    return cached->wait;
}

const char *frames_work(struct frames *frames, function_id id) {
    struct function_cache *cached = cached_function(frames, id);
    if (!cached->work_known)
        cached->work = roles_work(frames->roles, cached->function.language, cached->matched_as);
    cached->work_known = true;
    return cached->work;
}

const char *frames_handle_kept(struct frames *frames, function_id id) {
    const struct function_cache *cached = cached_function(frames, id);
    return roles_handle_kept(frames->roles, cached->function.language, cached->matched_as);
}

const char *frames_handle_opened(struct frames *frames, function_id id) {
    const struct function_cache *cached = cached_function(frames, id);
    return roles_handle_opened(frames->roles, cached->function.language, cached->matched_as);
}

const struct wait_reason *frames_state_wait(struct frames *frames, enum language language, const char *state) {
    struct pool_cache *cache = frames->cache;
    uintptr_t key[] = {(uintptr_t)state, language};
    uint32_t id = interner_add(cache->states, KEY_OF(key));
    if (id == cache->state_waits.count) {
        AUTO_FREE char *as_frame = xasprintf("[%s]", state);
        vec_push(&cache->state_waits, roles_wait(frames->roles, language, bytes_of(as_frame)));
    }
    return *vec_at(&cache->state_waits, id);
}

static void describe_frame(struct frames *frames, frame_id id) {
    const struct frame *frame = pool_frame(frames->pool, id);
    const struct function_info *function = frames_function(frames, frame->function);
    frames->cache->frames[id] = (struct frame_cache){
        .function = frame->function,
        .roles = (uint16_t)function->roles,
        .known = true,
        .is_app = function->is_app,
        .inlined = frame->flags & FRAME_INLINED,
        .has_line = frame->line,
        .has_address = function->language == LANGUAGE_NATIVE && frame->address,
    };
}

static inline struct frame_cache frame_at(struct frames *frames, struct stack stack, size_t depth) {
    if (!frames->cache->frames[stack.frames[depth]].known)
        describe_frame(frames, stack.frames[depth]);
    return frames->cache->frames[stack.frames[depth]];
}

size_t frames_runtime_depth(struct frames *frames, struct stack stack) {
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

static void find_roots(struct frames *frames, const struct profile *profile, bool *seen) {
    vec_each(sample, &profile->samples) {
        if (seen[sample->stack] && !profile->dump)
            continue;
        seen[sample->stack] = !profile->dump;
        struct stack stack = pool_stack(frames->pool, sample->stack);
        bool states_truncation = profile->dump || profile->threads.count;
        if (profile->dump && pool_find_label(frames->pool, sample->labels, LABEL_TRUNCATED))
            frames->marked_truncated[sample->stack] = true;
        else if (states_truncation || (double)stack.depth < frames->weights->min_truncated_depth)
            frames->is_root[outermost_function(frames, stack)] = true;
    }
}

static void pool_cache_free(void *object) {
    struct pool_cache *cache = object;
    interner_free(cache->parts);
    interner_free(cache->states);
    vec_free(&cache->state_waits);
    vec_free(&cache->seen_in);
}

static size_t size_of(const struct pool *pool) {
    return pool_function_count(pool) + pool_frame_count(pool);
}

static void make_pool_cache(struct frames *frames) {
    struct arena *arena = frames->arena;
    struct pool_cache *cache = arena_one(arena, struct pool_cache);
    *cache = (struct pool_cache){
        .pool_size = size_of(frames->pool),
        .parts = interner_new(),
        .states = interner_new(),
        .functions = arena_array(arena, struct function_cache, pool_function_count(frames->pool)),
        .frames = arena_array(arena, struct frame_cache, pool_frame_count(frames->pool)),
        .object_roles = object_files_roles(arena, frames->pool, frames->roles),
        .is_java = object_files_java_functions(arena, frames->pool),
    };
    arena_defer(arena, pool_cache_free, cache);
    interner_add(cache->parts, bytes_of(""));
    frames->cache = cache;
    cache->callees = hidden_callers_index(arena, frames);
}

struct frames *frames_new(struct arena *arena, struct pool *pool, const struct roles *roles,
                          const struct weights *weights, const struct frames *sibling, struct profile *const *profiles,
                          size_t count) {
    struct frames *frames = arena_one(arena, struct frames);
    *frames = (struct frames){
        .arena = arena,
        .pool = pool,
        .roles = roles,
        .weights = weights,
        .is_root = arena_array(arena, bool, pool_function_count(pool)),
        .marked_truncated = arena_array(arena, bool, pool_stack_count(pool)),
        .app_stacks = arena_array(arena, struct app_stack *, pool_stack_count(pool)),
        .names = arena_array(arena, const char **, pool_stack_count(pool)),
    };
    if (sibling && sibling->cache->pool_size == size_of(pool))
        frames->cache = sibling->cache;
    else
        make_pool_cache(frames);
    AUTO_FREE bool *seen = xcalloc(pool_stack_count(pool), sizeof *seen);
    for (size_t i = 0; i < count; i++)
        find_roots(frames, profiles[i], seen);
    return frames;
}

/* Go truncates a stack without saying so. A deep one is taken to be truncated unless a shallow one has its root. */
static bool is_truncated(struct frames *frames, stack_id id, function_id root) {
    if (frames->is_root[root] || roles_has(frames_function(frames, root)->roles, ROLE_ENTRY))
        return false;
    double depth = (double)pool_stack(frames->pool, id).depth;
    return frames->marked_truncated[id] || depth >= frames->weights->min_truncated_depth;
}

/* Marks the function as being on the present stack, and says whether it or a closure of it was there already. */
static bool enter_function(struct frames *frames, function_id id) {
    struct pool_cache *cache = frames->cache;
    uint32_t *seen_in = vec_at(&cache->seen_in, cache->functions[id].function.parent);
    bool was_there = *seen_in == cache->stack_number;
    *seen_in = cache->stack_number;
    return was_there;
}

/* Without lines, an address says where a call is. That of the two innermost frames does not: the leaf may have no
 * frame pointer yet, and so hide its caller. */
static frame_id call_site_at(struct frames *frames, struct stack stack, size_t depth) {
    struct frame_cache frame = frame_at(frames, stack, depth);
    if (frame.has_line || (frame.has_address && depth > 1 && frame_at(frames, stack, depth - 1).is_app))
        return stack.frames[depth];
    return 0;
}

static void add_app_frames(struct frames *frames, struct stack stack, struct app_stack *app) {
    size_t count_at_entry = 0;
    size_t count_at_serving = 0;
    enum call_kind kind = CALL_DIRECT;
    frames->cache->stack_number++;
    for (size_t depth = stack.depth; depth-- > 0;) {
        struct frame_cache frame = frame_at(frames, stack, depth);
        app->roles |= frame.roles;
        if (roles_has(frame.roles, ROLE_ENTRY) && (!app->entry || app->count > count_at_entry)) {
            app->entry = frame.function;
            count_at_entry = app->count;
        }
        if (roles_has(frame.roles, ROLE_SERVING))
            count_at_serving = app->count;
        if (frame.is_app) {
            app->middleware_count = count_at_serving;
            if (enter_function(frames, frame.function))
                kind = CALL_CALLBACK;
            app->frames[app->count++] = (struct app_frame){.function = frame.function,
                                                           .call = call_site_at(frames, stack, depth),
                                                           .kind = (uint8_t)kind,
                                                           .inlined = frame.inlined};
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

static struct app_stack *make_app_stack(struct frames *frames, stack_id id) {
    struct stack stack = pool_stack(frames->pool, id);
    function_id hidden = frames->cache->callees ? hidden_callers_find(frames, frames->cache->callees, stack) : 0;
    size_t count = hidden != 0;
    for (size_t depth = 0; depth < stack.depth; depth++)
        count += frame_at(frames, stack, depth).is_app;

    struct app_stack *app = arena_one(frames->arena, struct app_stack);
    app->frames = arena_array(frames->arena, struct app_frame, count);
    add_app_frames(frames, stack, app);
    if (hidden)
        app->frames[app->count++] = (struct app_frame){.function = hidden};
    app->forwards = innermost_forwards(frames, stack);
    function_id root = outermost_function(frames, stack);
    /* An interpreter's own frames make whole stacks deep. */
    app->truncated = !roles_has(app->roles, ROLE_INTERPRETER) && is_truncated(frames, id, root);
    app->root = app->truncated ? 0 : root;
    return app;
}

struct app_stack *frames_app_stack(struct frames *frames, stack_id id) {
    if (!frames->app_stacks[id])
        frames->app_stacks[id] = make_app_stack(frames, id);
    return frames->app_stacks[id];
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

const char *frames_stack_work(struct frames *frames, stack_id id, function_id *frame) {
    struct stack stack = pool_stack(frames->pool, id);
    const char *work = NULL;
    for (size_t depth = 0; depth < stack.depth && !frame_at(frames, stack, depth).is_app; depth++) {
        function_id function = frame_at(frames, stack, depth).function;
        if (frames_work(frames, function)) {
            work = frames_work(frames, function);
            *frame = function;
        }
    }
    return work;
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
