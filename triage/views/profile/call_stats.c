#include "views/profile/call_stats.h"

#include <math.h>

#include "base/interner.h"
#include "facts/stacks/function_name.h"
#include "os/parallel.h"
#include "views/profile/edge_weights.h"

/* The sums are integers, so they do not depend on how the samples are split among threads. */
enum { MIN_SAMPLES_PER_THREAD = 10000 };

/* What the loop over every frame of every sample touches. It is kept apart from the nodes, to fit the CPU's cache. */
struct node_counter {
    int64_t flat, cum;
    uint32_t last_sample; /* the number, from 1, of the last sample that added to cum */
};

/* Node ids count from 1. */
struct call_stats_index {
    struct arena *arena;
    const struct profile *profile;
    size_t sample_type;
    enum granularity granularity;
    struct interner *keys;
    VEC(struct call_stats_node *) nodes; /* by node id */
    uint32_t *node_of_frame;             /* by frame id */
};

static void assign_node(struct call_stats_index *index, frame_id id) {
    const struct pool *pool = index->profile->pool;
    const struct frame *frame = pool_frame(pool, id);
    struct {
        function_id function;
        string_id file;
        uint32_t line;
    } key = {frame->function, 0, 0};
    if (index->granularity == BY_LINE) {
        key.file = frame->file;
        key.line = frame->line;
    } else if (index->granularity == BY_FILE && frame->file) {
        key.function = 0;
        key.file = frame->file;
    }
    uint32_t node_id = interner_add(index->keys, KEY_OF(key)) + 1;
    struct call_stats_node **node = vec_at(&index->nodes, node_id);
    if (!*node) {
        *node = arena_one(index->arena, struct call_stats_node);
        **node = (struct call_stats_node){
            .function = pool_function(pool, key.function), .file = pool_string(pool, key.file), .line = key.line};
    }
    index->node_of_frame[id] = node_id;
}

struct node_count_task {
    const struct call_stats_index *index;
    struct node_counter *counters[PARALLEL_MAX_PARTS]; /* each by node id */
};

static void count_nodes_in_part(void *context, struct parallel_part part) {
    struct node_count_task *task = context;
    const struct profile *profile = task->index->profile;
    const uint32_t *node_of_frame = task->index->node_of_frame;
    struct node_counter *counters = xcalloc(task->index->nodes.count, sizeof *counters);
    for (uint32_t sample = (uint32_t)part.begin; sample < part.end; sample++) {
        int64_t value = profile_values(profile, sample)[task->index->sample_type];
        struct stack stack = pool_stack(profile->pool, profile->samples.items[sample].stack);
        if (!value || !stack.depth)
            continue;
        for (size_t i = 0; i < stack.depth; i++) {
            struct node_counter *counter = &counters[node_of_frame[stack.frames[i]]];
            int64_t added = counter->last_sample == sample + 1 ? 0 : value;
            counter->cum = wrapping_add(counter->cum, added);
            counter->last_sample = sample + 1;
        }
        struct node_counter *leaf = &counters[node_of_frame[stack.frames[0]]];
        leaf->flat = wrapping_add(leaf->flat, value);
    }
    task->counters[part.index] = counters;
}

static void count_nodes(const struct call_stats_index *index) {
    struct node_count_task task = {.index = index};
    parallel_for(index->profile->samples.count, MIN_SAMPLES_PER_THREAD, count_nodes_in_part, &task);
    for (size_t part = 0; part < PARALLEL_MAX_PARTS && task.counters[part]; part++) {
        AUTO_FREE struct node_counter *counters = task.counters[part];
        for (size_t id = 1; id < index->nodes.count; id++) {
            struct call_stats_node *node = index->nodes.items[id];
            node->flat = wrapping_add(node->flat, counters[id].flat);
            node->cum = wrapping_add(node->cum, counters[id].cum);
        }
    }
}

/* A profile that was loaded without stacks has each function's cum ready. */
static void copy_cumulative(const struct call_stats_index *index) {
    const struct profile *profile = index->profile;
    for (frame_id id = 0; id < pool_frame_count(profile->pool); id++) {
        size_t row = pool_frame(profile->pool, id)->function * profile->types.count;
        index->nodes.items[index->node_of_frame[id]]->cum = profile->cumulative.items[row + index->sample_type];
    }
}

struct call_stats *call_stats_new(const struct profile *profile, size_t sample_type, enum granularity granularity) {
    struct arena *arena = arena_new();
    struct call_stats_index *index = arena_one(arena, struct call_stats_index);
    *index = (struct call_stats_index){
        .arena = arena,
        .profile = profile,
        .sample_type = sample_type,
        .granularity = granularity,
        .keys = interner_new(),
        .node_of_frame = arena_array(arena, uint32_t, pool_frame_count(profile->pool)),
    };
    vec_push(&index->nodes, NULL);
    for (frame_id id = 0; id < pool_frame_count(profile->pool); id++)
        assign_node(index, id);
    count_nodes(index);
    if (profile->cumulative.count)
        copy_cumulative(index);

    struct call_stats *stats = arena_one(arena, struct call_stats);
    stats->index = index;
    for (size_t id = 1; id < index->nodes.count; id++) {
        struct call_stats_node *node = index->nodes.items[id];
        if (node->flat || node->cum)
            vec_push(&stats->nodes, node);
    }
    return stats;
}

void call_stats_free(struct call_stats *stats) {
    vec_free(&stats->nodes);
    vec_free(&stats->index->nodes);
    interner_free(stats->index->keys);
    arena_free(stats->index->arena);
}

static int compare_names(const struct call_stats_node *a, const struct call_stats_node *b) {
    int order = strcmp(a->function, b->function);
    if (!order)
        order = strcmp(a->file, b->file);
    if (order)
        return order;
    return COMPARE(a->line, b->line);
}

static int larger_first(int64_t a, int64_t b) {
    return COMPARE((uint64_t)wrapping_abs(b), (uint64_t)wrapping_abs(a));
}

static int nodes_by_cum(const void *left, const void *right) {
    const struct call_stats_node *a = *(struct call_stats_node *const *)left;
    const struct call_stats_node *b = *(struct call_stats_node *const *)right;
    int order = larger_first(a->cum, b->cum);
    if (order)
        return order;
    return compare_names(a, b);
}

static int nodes_by_flat(const void *left, const void *right) {
    int order =
        larger_first((*(struct call_stats_node *const *)left)->flat, (*(struct call_stats_node *const *)right)->flat);
    if (order)
        return order;
    return nodes_by_cum(left, right);
}

static int nodes_by_name(const void *left, const void *right) {
    return compare_names(*(struct call_stats_node *const *)left, *(struct call_stats_node *const *)right);
}

void call_stats_sort(struct call_stats *stats, enum call_stats_order order) {
    static int (*const comparators[])(const void *, const void *) = {
        [ORDER_FLAT] = nodes_by_flat, [ORDER_CUM] = nodes_by_cum, [ORDER_NAME] = nodes_by_name};
    vec_sort(&stats->nodes, comparators[order]);
}

void call_stats_keep_matching(struct call_stats *stats, struct name_pattern *pattern) {
    size_t kept = 0;
    vec_each(each, &stats->nodes) {
        struct call_stats_node *node = *each;
        if (name_pattern_matches_name(pattern, *node->function ? node->function : node->file))
            stats->nodes.items[kept++] = node;
    }
    stats->nodes.count = kept;
}

void call_stats_keep_large(struct call_stats *stats, double min_cum) {
    size_t kept = 0;
    vec_each(node, &stats->nodes)
        if (fabs((double)(*node)->cum) >= min_cum)
            stats->nodes.items[kept++] = *node;
    stats->nodes.count = kept;
}

struct edge_count_task {
    const struct call_stats_index *index;
    const bool *wanted; /* by node id */
    struct edge_weights *weights[PARALLEL_MAX_PARTS];
};

static void count_edges_in_part(void *context, struct parallel_part part) {
    struct edge_count_task *task = context;
    const struct profile *profile = task->index->profile;
    const uint32_t *node_of_frame = task->index->node_of_frame;
    const bool *wanted = task->wanted;
    struct edge_weights *weights = edge_weights_new();
    for (uint32_t sample = (uint32_t)part.begin; sample < part.end; sample++) {
        int64_t value = profile_values(profile, sample)[task->index->sample_type];
        struct stack stack = pool_stack(profile->pool, profile->samples.items[sample].stack);
        if (!value || !stack.depth)
            continue;
        uint32_t callee = node_of_frame[stack.frames[0]];
        for (size_t i = 1; i < stack.depth; i++) {
            uint32_t caller = node_of_frame[stack.frames[i]];
            if (caller != callee && (wanted[caller] || wanted[callee]))
                edge_weights_add(weights, caller, callee, sample, value);
            callee = caller;
        }
    }
    task->weights[part.index] = weights;
}

static struct edge_weights *count_edges(const struct call_stats_index *index) {
    AUTO_FREE bool *wanted = xcalloc(index->nodes.count, sizeof *wanted);
    for (size_t id = 1; id < index->nodes.count; id++)
        wanted[id] = index->nodes.items[id]->wants_edges;

    struct edge_count_task task = {.index = index, .wanted = wanted};
    size_t count = index->profile->samples.count;
    parallel_for(count, MIN_SAMPLES_PER_THREAD, count_edges_in_part, &task);
    for (size_t part = 1; part < PARALLEL_MAX_PARTS && task.weights[part]; part++) {
        AUTO(edge_weights) other = task.weights[part];
        uint32_t unused_sample = (uint32_t)(count + part);
        vec_each(slot, &other->slots)
            if (slot->caller)
                edge_weights_add(task.weights[0], slot->caller, slot->callee, unused_sample, slot->weight);
    }
    return task.weights[0];
}

/* Most edges tie in weight, and comparing their names as strings would take most of the sort's time. */
static void rank_names(const struct call_stats_index *index) {
    AUTO_VEC(struct call_stats_node *) nodes = {0};
    for (size_t id = 1; id < index->nodes.count; id++)
        vec_push(&nodes, index->nodes.items[id]);
    vec_sort(&nodes, nodes_by_name);
    for (uint32_t rank = 0; rank < nodes.count; rank++)
        nodes.items[rank]->name_rank = rank;
}

static int edges_by_weight(const void *left, const void *right) {
    const struct call_stats_edge *a = left;
    const struct call_stats_edge *b = right;
    int order = larger_first(a->weight, b->weight);
    if (order)
        return order;
    if (a->caller != b->caller)
        return COMPARE(a->caller->name_rank, b->caller->name_rank);
    return COMPARE(a->callee->name_rank, b->callee->name_rank);
}

/* Appends an edge. The array doubles whenever its count reaches a power of two. */
static void append_edge(struct arena *arena, struct call_stats_edges *edges, const struct call_stats_edge *edge) {
    if ((edges->count & (edges->count - 1)) == 0) {
        const struct call_stats_edge **items = arena_array(arena, const struct call_stats_edge *, edges->count * 2 + 1);
        for (size_t i = 0; i < edges->count; i++)
            items[i] = edges->items[i];
        edges->items = items;
    }
    edges->items[edges->count++] = edge;
}

void call_stats_find_edges(struct call_stats *stats) {
    struct call_stats_index *index = stats->index;
    AUTO(edge_weights) weights = count_edges(index);

    VEC(struct call_stats_edge) edges = {0};
    vec_each(slot, &weights->slots)
        if (slot->weight)
            vec_push(&edges, (struct call_stats_edge){index->nodes.items[slot->caller],
                                                      index->nodes.items[slot->callee], slot->weight});
    arena_defer(index->arena, free, edges.items);
    rank_names(index);
    parallel_sort(edges.items, edges.count, sizeof *edges.items, edges_by_weight);
    vec_each(edge, &edges) {
        struct call_stats_node *caller = (struct call_stats_node *)edge->caller;
        struct call_stats_node *callee = (struct call_stats_node *)edge->callee;
        if (caller->wants_edges)
            append_edge(index->arena, &caller->callees, edge);
        if (callee->wants_edges)
            append_edge(index->arena, &callee->callers, edge);
    }
}

static const char *format_name(struct arena *arena, const struct call_stats_node *node, bool full_names) {
    if (!*node->function)
        return *node->file ? node->file : "<unknown>";
    const char *function = node->function;
    const char *file = node->file;
    if (!full_names) {
        function = function_name_shorten(arena, function);
        file = bytes_base_name(bytes_of(file)).data;
    }
    if (!*node->file)
        return function;
    return arena_printf(arena, "%s %s:%u", function, file, node->line);
}

const char *call_stats_node_name(const struct call_stats *stats, const struct call_stats_node *node, bool full_names) {
    if (full_names)
        return format_name(stats->index->arena, node, true);
    if (!node->short_name)
        ((struct call_stats_node *)node)->short_name = format_name(stats->index->arena, node, false);
    return node->short_name;
}
