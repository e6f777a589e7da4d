#include "facts/stacks/code.h"

#include "base/interner.h"
#include "facts/stacks/names.h"
#include "facts/stacks/objects.h"

/* Go cuts a stack at 32, 64 or 128 frames without a word, and may then drop a few of its own from the leaf's end. */
enum { SHALLOWEST_CUT = 27 };

/* Of a deeper recursion, the two ends say all there is to say, and the work on a trail stays bounded. */
enum { OUTER_STEPS = 192, INNER_STEPS = 64 };

struct known_function {
    struct function function;
    struct bytes matched_as;
    const struct wait *wait;
    const char *work;
    bool wait_known, work_known;
};

/* What the loops over whole stacks need of a frame, in eight bytes. */
struct known_frame {
    function_id function;
    uint16_t roles;
    bool known : 1, own : 1, closure : 1, inlined : 1, has_line : 1, by_address : 1;
};

_Static_assert(ROLE_COUNT <= 16, "a known frame has a bit for each role");

struct code {
    struct arena *arena;
    struct pool *pool;
    const struct roles *roles;
    struct interner *parts;
    struct known_function *functions;
    struct known_frame *frames;
    size_t pool_size;    /* its functions and frames, when those two were made */
    bool *starts_stacks; /* by function: a stack too shallow to be cut starts there */
    bool *marked_cut;    /* by stack: its source says that it is cut */
    const struct trail **trails;
    unsigned *object_roles; /* by function */
    function_id *callees;   /* by frame; NULL where no own code is native */
};

static void free_parts(void *parts) {
    interner_free(parts);
}

struct pool *code_pool(const struct code *code) {
    return code->pool;
}

const char *code_part(const struct code *code, uint32_t part) {
    return interner_key(code->parts, part).data;
}

static void describe(struct code *code, struct known_function *known, const char *name) {
    struct name_parts parts = names_split(bytes_of(name));
    unsigned roles = roles_of(code->roles, parts.whole) | code->object_roles[known - code->functions];
    unsigned foreign = 1U << ROLE_RUNTIME | 1U << ROLE_LIBRARY | 1U << ROLE_FRAMEWORK | 1U << ROLE_ENTRY;
    if (code_has_role(roles, ROLE_APPLICATION) || code_has_role(roles, ROLE_HANDLER))
        roles &= ~foreign;
    known->matched_as = parts.whole;
    known->function = (struct function){
        .name = name,
        .roles = roles,
        .own = *name && !(roles & foreign),
        .wrapper = !code_has_role(roles, ROLE_HANDLER) && (parts.closure || code_has_role(roles, ROLE_MIDDLEWARE)),
        .closure = parts.closure,
        .native = parts.native,
        .provided = code->object_roles[known - code->functions] & foreign,
        .has_type = parts.owner.length > parts.package.length,
        .module = interner_add(code->parts, parts.module),
        .package = interner_add(code->parts, parts.package),
        .parent = interner_add(code->parts, parts.parent),
        .method = interner_add(code->parts, parts.method),
        .owner = interner_add(code->parts, parts.owner),
    };
}

const struct function *code_function(struct code *code, function_id id) {
    struct known_function *known = &code->functions[id];
    if (!known->function.name)
        describe(code, known, pool_function(code->pool, id));
    return &known->function;
}

const struct wait *code_wait(struct code *code, function_id id) {
    struct known_function *known = &code->functions[id];
    if (!known->wait_known && code_function(code, id))
        known->wait = roles_wait(code->roles, known->matched_as);
    known->wait_known = true;
    return known->wait;
}

const char *code_work(struct code *code, function_id id) {
    struct known_function *known = &code->functions[id];
    if (!known->work_known && code_function(code, id))
        known->work = roles_work(code->roles, known->matched_as);
    known->work_known = true;
    return known->work;
}

static void learn_frame(struct code *code, frame_id id) {
    const struct frame *frame = pool_frame(code->pool, id);
    const struct function *function = code_function(code, frame->function);
    code->frames[id] = (struct known_frame){.function = frame->function,
                                            .roles = (uint16_t)function->roles,
                                            .known = true,
                                            .own = function->own,
                                            .closure = function->closure,
                                            .inlined = frame->flags & FRAME_INLINED,
                                            .has_line = frame->line,
                                            .by_address = function->native && (uint32_t)frame->address};
}

static inline struct known_frame frame_at(struct code *code, struct stack stack, size_t index) {
    if (!code->frames[stack.frames[index]].known)
        learn_frame(code, stack.frames[index]);
    return code->frames[stack.frames[index]];
}

size_t code_runtime_depth(struct code *code, struct stack stack) {
    size_t depth = 0;
    while (depth < stack.depth && code_has_role(frame_at(code, stack, depth).roles, ROLE_RUNTIME))
        depth++;
    return depth;
}

static function_id outermost(struct code *code, struct stack stack) {
    for (size_t i = stack.depth; i-- > 0;)
        if (!code_has_role(frame_at(code, stack, i).roles, ROLE_RUNTIME))
            return frame_at(code, stack, i).function;
    return 0;
}

static void find_starts(struct code *code, struct profile *const *profiles, size_t count) {
    AUTO_FREE bool *seen = xcalloc(pool_stack_count(code->pool), sizeof *seen);
    for (size_t i = 0; i < count; i++) {
        vec_each(sample, &profiles[i]->samples) {
            if (seen[sample->stack] && !profiles[i]->dump)
                continue;
            seen[sample->stack] = !profiles[i]->dump;
            struct stack stack = pool_stack(code->pool, sample->stack);
            if (profiles[i]->dump && pool_find_label(code->pool, sample->labels, LABEL_CUT))
                code->marked_cut[sample->stack] = true;
            else if (stack.depth < SHALLOWEST_CUT || profiles[i]->dump)
                code->starts_stacks[outermost(code, stack)] = true;
        }
    }
}

static size_t size_of(const struct pool *pool) {
    return pool_function_count(pool) + pool_frame_count(pool);
}

static void learn_pool(struct code *code) {
    code->pool_size = size_of(code->pool);
    struct arena *arena = code->arena;
    code->parts = interner_new();
    arena_defer(arena, free_parts, code->parts);
    interner_add(code->parts, bytes_of(""));
    code->functions = arena_array(arena, struct known_function, pool_function_count(code->pool));
    code->frames = arena_array(arena, struct known_frame, pool_frame_count(code->pool));
    code->object_roles = objects_roles(arena, code->pool, code->roles);
    code->callees = objects_callees(arena, code);
}

struct code *code_new(struct arena *arena, struct pool *pool, const struct roles *roles, const struct code *sibling,
                      struct profile *const *profiles, size_t count) {
    struct code *code = arena_one(arena, struct code);
    *code = sibling ? *sibling : (struct code){.pool = pool, .roles = roles};
    code->arena = arena;
    if (code->pool_size != size_of(pool))
        learn_pool(code);
    code->starts_stacks = arena_array(arena, bool, pool_function_count(pool));
    code->marked_cut = arena_array(arena, bool, pool_stack_count(pool));
    code->trails = arena_array(arena, const struct trail *, pool_stack_count(pool));
    find_starts(code, profiles, count);
    return code;
}

static bool is_cut(struct code *code, stack_id id, struct stack stack, function_id root) {
    if (code->starts_stacks[root] || (stack.depth < SHALLOWEST_CUT && !code->marked_cut[id]))
        return false;
    return !code_has_role(code_function(code, root)->roles, ROLE_ENTRY);
}

static bool is_already_running(struct code *code, struct known_frame callee, const struct step *steps, size_t count) {
    enum { FARTHEST = 16 };
    bool running = false;
    for (size_t i = count - MIN(count, FARTHEST); i < count; i++)
        running |= steps[i].function == callee.function;
    for (size_t i = count - MIN(count, FARTHEST); callee.closure && !running && i < count; i++)
        running =
            code->functions[steps[i].function].function.parent == code->functions[callee.function].function.parent;
    return running;
}

/* A stack's innermost function may have no frame yet, and so hide its caller. Its address says nothing of what a call
 * leads to. */
static struct step step_at(struct code *code, struct stack stack, size_t index, enum approach approach) {
    enum { LAST_CALL = (1 << 29) - 1 };
    struct known_frame frame = frame_at(code, stack, index);
    bool placed = frame.has_line || (frame.by_address && index > 1 && frame_at(code, stack, index - 1).own);
    return (struct step){frame.function, placed ? stack.frames[index] & LAST_CALL : 0, approach & 3, frame.inlined};
}

static const struct trail *reduce(struct code *code, stack_id id) {
    struct stack stack = pool_stack(code->pool, id);
    struct trail *trail = arena_one(code->arena, struct trail);
    size_t own = 0;
    for (size_t i = 0; i < stack.depth; i++)
        own += frame_at(code, stack, i).own;
    struct step *steps = arena_array(code->arena, struct step, MIN(own, OUTER_STEPS + INNER_STEPS) + 1);

    size_t own_before_entry = 0;
    enum approach approach = APPROACH_DIRECT;
    for (size_t i = stack.depth; i-- > 0;) {
        struct known_frame frame = frame_at(code, stack, i);
        trail->roles |= frame.roles;
        if (code_has_role(frame.roles, ROLE_ENTRY) && (!trail->entry || trail->count > own_before_entry)) {
            trail->entry = frame.function;
            own_before_entry = trail->count;
        }
        if (frame.own && own-- > INNER_STEPS && trail->count == OUTER_STEPS)
            continue;
        if (frame.own) {
            bool nested = is_already_running(code, frame, steps, trail->count);
            steps[trail->count++] = step_at(code, stack, i, nested ? APPROACH_CALLBACK : approach);
            approach = APPROACH_DIRECT;
        } else if (!code_has_role(frame.roles, ROLE_RUNTIME)) {
            bool framework = code_has_role(frame.roles, ROLE_FRAMEWORK) || code_has_role(frame.roles, ROLE_ENTRY);
            approach = framework ? APPROACH_FRAMEWORK : APPROACH_CALLBACK;
        }
    }
    function_id hidden = code->callees ? objects_hidden_caller(code, code->callees, stack) : 0;
    if (hidden)
        steps[trail->count++] = (struct step){.function = hidden};
    trail->steps = steps;
    trail->root = outermost(code, stack);
    trail->cut = is_cut(code, id, stack, trail->root);
    trail->root = trail->cut ? 0 : trail->root;
    return trail;
}

const struct trail *code_trail(struct code *code, stack_id id) {
    if (!code->trails[id])
        code->trails[id] = reduce(code, id);
    return code->trails[id];
}

function_id code_site(struct code *code, stack_id id) {
    const struct trail *trail = code_trail(code, id);
    if (trail->count)
        return trail->steps[trail->count - 1].function;
    struct stack stack = pool_stack(code_pool(code), id);
    size_t depth = code_runtime_depth(code, stack);
    return stack.depth ? code_frame_function(code, stack, depth < stack.depth ? depth : 0) : 0;
}
