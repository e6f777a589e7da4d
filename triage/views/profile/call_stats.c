#include "views/profile/call_stats.h"

#include <math.h>

#include "base/pair_interner.h"
#include "facts/stacks/function_name.h"

/* What the loops over every frame of every sample touch is kept small, and apart from the nodes. */
struct node_counter {
    int64_t cum;
    uint32_t counted_in; /* the last sample that added to cum, from 1 */
    uint32_t linked;     /* its place among the linked ones, from 1; or 0 */
};

struct call_stats_index {
    struct arena *arena;
    const struct profile *profile;
    size_t sample_type;
    enum granularity granularity;
    struct interner *keys;
    VEC(struct call_stats_node *) nodes; /* by key */
    struct node_counter *tallies;        /* by key, from 1 */
    uint32_t *of_frame;                  /* its tally; 0 until it is known */
};

struct edge_counter {
    int64_t weight;
    uint32_t counted_in;
};

enum { LARGEST_GRID = 1 << 20 };

/* Where few nodes are linked, their edges are cells of a grid, with a column for every node. A linked node has a row
 * for its callees and one for its callers, and the first two rows take the edges that nobody asked for. */
struct edge_finder {
    const struct call_stats_index *index;
    struct edge_counter *grid;
    size_t columns;
    struct pair_interner *keys; /* for the other case */
    VEC(struct edge_counter) tallies;
    VEC(struct call_stats_edge) edges;
};

static uint32_t find_tally(struct call_stats_index *index, frame_id id) {
    const struct pool *pool = index->profile->pool;
    const struct frame *frame = pool_frame(pool, id);
    bool file_alone = index->granularity == BY_FILE && frame->file;
    uint32_t key[] = {file_alone ? 0 : frame->function, index->granularity == BY_FUNCTION ? 0 : frame->file,
                      index->granularity == BY_LINE ? frame->line : 0};
    uint32_t position = interner_add(index->keys, KEY_OF(key));
    struct call_stats_node **node = vec_at(&index->nodes, position);
    if (!*node) {
        *node = arena_one(index->arena, struct call_stats_node);
        **node = (struct call_stats_node){
            .function = pool_function(pool, key[0]), .file = pool_string(pool, key[1]), .line = key[2]};
    }
    return index->of_frame[id] = position + 1;
}

static void count_sample(struct call_stats_index *index, uint32_t sample) {
    int64_t value = profile_values(index->profile, sample)[index->sample_type];
    struct stack stack = pool_stack(index->profile->pool, index->profile->samples.items[sample].stack);
    if (!value || !stack.depth)
        return;
    for (size_t i = 0; i < stack.depth; i++) {
        uint32_t known = index->of_frame[stack.frames[i]];
        struct node_counter *tally = &index->tallies[known ? known : find_tally(index, stack.frames[i])];
        tally->cum = wrapping_add(tally->cum, value * (tally->counted_in != sample + 1));
        tally->counted_in = sample + 1;
    }
    struct call_stats_node *leaf = index->nodes.items[index->of_frame[stack.frames[0]] - 1];
    leaf->flat = wrapping_add(leaf->flat, value);
}

static void take_cumulative(struct call_stats_index *index) {
    const struct profile *profile = index->profile;
    for (frame_id id = 0; profile->cumulative.count && id < pool_frame_count(profile->pool); id++) {
        size_t row = pool_frame(profile->pool, id)->function * profile->types.count;
        index->tallies[find_tally(index, id)].cum = profile->cumulative.items[row + index->sample_type];
    }
}

struct call_stats *call_stats_new(const struct profile *profile, size_t sample_type, enum granularity granularity) {
    struct arena *arena = arena_new();
    struct call_stats *calls = arena_one(arena, struct call_stats);
    calls->index = arena_one(arena, struct call_stats_index);
    *calls->index = (struct call_stats_index){
        .arena = arena,
        .profile = profile,
        .sample_type = sample_type,
        .granularity = granularity,
        .keys = interner_new(),
        .tallies = arena_array(arena, struct node_counter, pool_frame_count(profile->pool) + 1),
        .of_frame = arena_array(arena, uint32_t, pool_frame_count(profile->pool)),
    };
    for (uint32_t i = 0; i < profile->samples.count; i++)
        count_sample(calls->index, i);
    take_cumulative(calls->index);
    for (size_t i = 0; i < calls->index->nodes.count; i++) {
        struct call_stats_node *node = calls->index->nodes.items[i];
        node->cum = calls->index->tallies[i + 1].cum;
        if (node->flat || node->cum)
            vec_push(&calls->nodes, node);
    }
    return calls;
}

void call_stats_free(struct call_stats *calls) {
    vec_free(&calls->nodes);
    vec_free(&calls->index->nodes);
    interner_free(calls->index->keys);
    arena_free(calls->index->arena);
}

static int compare_names(const struct call_stats_node *a, const struct call_stats_node *b) {
    int order = strcmp(a->function, b->function);
    if (!order)
        order = strcmp(a->file, b->file);
    return order ? order : COMPARE(a->line, b->line);
}

static int larger_first(int64_t a, int64_t b) {
    return COMPARE((uint64_t)wrapping_abs(b), (uint64_t)wrapping_abs(a));
}

static int nodes_by_cum(const void *left, const void *right) {
    const struct call_stats_node *a = *(struct call_stats_node *const *)left;
    const struct call_stats_node *b = *(struct call_stats_node *const *)right;
    int order = larger_first(a->cum, b->cum);
    return order ? order : compare_names(a, b);
}

static int nodes_by_flat(const void *left, const void *right) {
    int order =
        larger_first((*(struct call_stats_node *const *)left)->flat, (*(struct call_stats_node *const *)right)->flat);
    return order ? order : nodes_by_cum(left, right);
}

static int nodes_by_name(const void *left, const void *right) {
    return compare_names(*(struct call_stats_node *const *)left, *(struct call_stats_node *const *)right);
}

void call_stats_sort(struct call_stats *calls, enum call_stats_order order) {
    vec_sort(&calls->nodes, order == ORDER_FLAT ? nodes_by_flat : order == ORDER_CUM ? nodes_by_cum : nodes_by_name);
}

void call_stats_keep_matching(struct call_stats *calls, struct name_pattern *pattern) {
    size_t kept = 0;
    vec_each(node, &calls->nodes)
        if (name_pattern_matches_name(pattern, *(*node)->function ? (*node)->function : (*node)->file))
            calls->nodes.items[kept++] = *node;
    calls->nodes.count = kept;
}

void call_stats_keep_large(struct call_stats *calls, double least) {
    size_t kept = 0;
    vec_each(node, &calls->nodes)
        if (fabs((double)(*node)->cum) >= least)
            calls->nodes.items[kept++] = *node;
    calls->nodes.count = kept;
}

static void add_edge(struct edge_finder *linker, size_t caller, size_t callee, int64_t weight) {
    struct call_stats_node *const *nodes = linker->index->nodes.items;
    vec_push(&linker->edges, (struct call_stats_edge){nodes[caller - 1], nodes[callee - 1], weight});
}

static void count_edge(struct edge_counter *tally, int64_t value, uint32_t sample) {
    tally->weight = wrapping_add(tally->weight, value * (tally->counted_in != sample + 1));
    tally->counted_in = sample + 1;
}

static void link_in_grid(const struct edge_finder *linker, struct stack stack, int64_t value, uint32_t sample) {
    const uint32_t *of_frame = linker->index->of_frame;
    const struct node_counter *tallies = linker->index->tallies;
    struct edge_counter *grid = linker->grid;
    size_t columns = linker->columns, callee = of_frame[stack.frames[0]];
    size_t callers_row = 2 * (size_t)tallies[callee].linked + 1;
    for (size_t i = 1; i < stack.depth; i++) {
        size_t caller = of_frame[stack.frames[i]], callees_row = 2 * (size_t)tallies[caller].linked;
        count_edge(&grid[callees_row ? callees_row * columns + callee : callers_row * columns + caller], value, sample);
        callee = caller;
        callers_row = callees_row + 1;
    }
}

static void take_from_grid(struct edge_finder *linker) {
    for (size_t node = 1; node < linker->columns; node++) {
        const struct edge_counter *row =
            linker->grid + 2 * (size_t)linker->index->tallies[node].linked * linker->columns;
        for (size_t other = 1; row != linker->grid && other < linker->columns; other++) {
            if (other != node && row[other].weight)
                add_edge(linker, node, other, row[other].weight);
            if (row[linker->columns + other].weight)
                add_edge(linker, other, node, row[linker->columns + other].weight);
        }
    }
}

static void link_by_keys(struct edge_finder *linker, struct stack stack, int64_t value, uint32_t sample) {
    const struct call_stats_index *index = linker->index;
    for (size_t i = 1; i < stack.depth; i++) {
        uint32_t caller = index->of_frame[stack.frames[i]];
        uint32_t callee = index->of_frame[stack.frames[i - 1]];
        if (caller == callee || !(index->tallies[caller].linked || index->tallies[callee].linked))
            continue;
        uint32_t id = pair_interner_add(linker->keys, caller, callee);
        if (id == linker->edges.count)
            add_edge(linker, caller, callee, 0);
        count_edge(vec_at(&linker->tallies, id), value, sample);
    }
}

static void find_edges(struct edge_finder *linker) {
    const struct profile *profile = linker->index->profile;
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        int64_t value = profile_values(profile, i)[linker->index->sample_type];
        struct stack stack = pool_stack(profile->pool, profile->samples.items[i].stack);
        if (!value || !stack.depth)
            continue;
        if (linker->grid)
            link_in_grid(linker, stack, value, i);
        else
            link_by_keys(linker, stack, value, i);
    }
    if (linker->grid)
        take_from_grid(linker);
    for (size_t i = 0; i < linker->tallies.count; i++)
        linker->edges.items[i].weight = linker->tallies.items[i].weight;
    vec_free(&linker->tallies);
}

static int edges_by_weight(const void *left, const void *right) {
    const struct call_stats_edge *a = left;
    const struct call_stats_edge *b = right;
    int order = larger_first(a->weight, b->weight);
    if (!order)
        order = compare_names(a->caller, b->caller);
    return order ? order : compare_names(a->callee, b->callee);
}

/* The array doubles when its count reaches a power of two. */
static void attach(struct arena *arena, struct call_stats_edges *edges, const struct call_stats_edge *edge) {
    if ((edges->count & (edges->count - 1)) == 0) {
        const struct call_stats_edge **items = arena_array(arena, const struct call_stats_edge *, edges->count * 2 + 1);
        for (size_t i = 0; i < edges->count; i++)
            items[i] = edges->items[i];
        edges->items = items;
    }
    edges->items[edges->count++] = edge;
}

void call_stats_find_edges(struct call_stats *calls) {
    struct call_stats_index *index = calls->index;
    AUTO(pair_interner) keys = pair_interner_new();
    uint32_t linked = 0;
    for (size_t i = 0; i < index->nodes.count; i++)
        index->tallies[i + 1].linked = index->nodes.items[i]->wants_edges ? ++linked : 0;
    size_t columns = index->nodes.count + 1, cells = 2 * ((size_t)linked + 1) * columns;
    AUTO_FREE struct edge_counter *grid = cells <= LARGEST_GRID ? xcalloc(cells, sizeof *grid) : NULL;
    struct edge_finder linker = {.index = index, .grid = grid, .columns = columns, .keys = keys};
    find_edges(&linker);
    arena_defer(index->arena, free, linker.edges.items);
    vec_sort(&linker.edges, edges_by_weight);
    vec_each(edge, &linker.edges) {
        struct call_stats_node *caller = (struct call_stats_node *)edge->caller;
        struct call_stats_node *callee = (struct call_stats_node *)edge->callee;
        if (edge->weight && caller->wants_edges)
            attach(index->arena, &caller->callees, edge);
        if (edge->weight && callee->wants_edges)
            attach(index->arena, &callee->callers, edge);
    }
}

const char *call_stats_node_name(struct arena *arena, const struct call_stats_node *node, bool whole) {
    if (!*node->function)
        return *node->file ? node->file : "<unknown>";
    const char *function = whole ? node->function : function_name_shorten(arena, node->function);
    if (!*node->file)
        return function;
    const char *file = whole ? node->file : bytes_base_name(bytes_of(node->file)).data;
    return arena_printf(arena, "%s %s:%u", function, file, node->line);
}
