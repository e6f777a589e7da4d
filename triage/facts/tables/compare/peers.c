#include "facts/tables/compare/peers.h"

#include <math.h>

#include "base/compare.h"
#include "base/interner.h"
#include "facts/tables/tables.h"

enum peer_measure { MEASURE_CORES, MEASURE_GOROUTINES, MEASURE_HEAP, MEASURE_COUNT };

static const struct {
    const struct fact_table *table;
    const char *column;
} measures[MEASURE_COUNT] = {
    [MEASURE_CORES] = {&cpu_table, "cores"},
    [MEASURE_GOROUTINES] = {&goroutines_table, "median"},
    [MEASURE_HEAP] = {&heap_table, "median"},
};

/* The targets that are each other's peers. */
struct peers {
    size_t count, profiled;
    VEC(double) values[MEASURE_COUNT]; /* the known values, sorted */
    struct interner *versions;
    VEC(size_t) version_counts;
    uint32_t commonest_version;
};

struct peer_comparison {
    double own, median, max;
};

struct peers_row {
    double count, profiled, version_share;
    bool silent;
    struct peer_comparison comparisons[MEASURE_COUNT];
    const char *usual_version;
};

static double measure_of(struct facts *facts, enum peer_measure measure) {
    return facts_number(facts, measures[measure].table, measures[measure].column);
}

static bool is_program(struct bytes file) {
    return file.length && file.data[0] != '[' && !bytes_contains(file, ".so");
}

/* The name of the target's executable, which tells one unknown Go service from another, or "". */
static struct bytes program_of(const struct facts *facts) {
    vec_each(profile, &facts->evidence->profiles) {
        vec_each(sample, &(*profile)->samples) {
            struct stack stack = pool_stack(facts->pool, sample->stack);
            if (stack.depth == 0)
                continue;
            mapping_id mapping = pool_frame(facts->pool, stack.frames[stack.depth - 1])->mapping;
            string_id file = pool_mapping(facts->pool, mapping)->file;
            struct bytes name = bytes_base_name(bytes_of(pool_string(facts->pool, file)));
            if (is_program(name))
                return bytes_cut(&name, ' '); /* "(deleted)" follows it after an upgrade */
        }
    }
    return bytes_of("");
}

static void free_peers(void *object) {
    struct peers *peers = object;
    for (enum peer_measure measure = 0; measure < MEASURE_COUNT; measure++)
        vec_free(&peers->values[measure]);
    interner_free(peers->versions);
    vec_free(&peers->version_counts);
}

static struct peers *new_peers(struct arena *arena) {
    struct peers *peers = arena_one(arena, struct peers);
    peers->versions = interner_new();
    arena_defer(arena, free_peers, peers);
    return peers;
}

static void add_peer(struct peers *peers, struct facts *facts) {
    facts->peers = peers;
    peers->count++;
    if (facts->evidence->profiles.count)
        peers->profiled++;
    for (enum peer_measure measure = 0; measure < MEASURE_COUNT; measure++)
        if (!isnan(measure_of(facts, measure)))
            vec_push(&peers->values[measure], measure_of(facts, measure));
    if (!*facts->target->version)
        return;
    uint32_t version = interner_add(peers->versions, bytes_of(facts->target->version));
    size_t *count = vec_at(&peers->version_counts, version);
    *count += 1;
    if (*count > peers->version_counts.items[peers->commonest_version])
        peers->commonest_version = version;
}

/* The groups of peers, by service, role and program. */
struct peer_groups {
    struct interner *keys;
    VEC(struct peers *) by_key;
};

static struct peers **find_group(struct peer_groups *groups, const struct bundle_target *target, struct bytes program) {
    const char *role = target->group ? target->group : "";
    AUTO_FREE char *key = xasprintf("%s\n%s\n%.*s", target->service, role, BYTES_ARG(program));
    return vec_at(&groups->by_key, interner_add(groups->keys, bytes_of(key)));
}

static void add_to_group(struct peer_groups *groups, struct facts *facts, struct bytes program) {
    if (facts->target->is_from_cluster_dump && !facts->target->group)
        return; /* a pod that is not a replica has no peers */
    struct peers **group = find_group(groups, facts->target, program);
    if (!*group)
        *group = new_peers(facts->arena);
    struct peers *peers = *group;
    add_peer(peers, facts);

    /* Targets whose program is unknown will join the first group of their service and role. */
    struct peers **fallback = find_group(groups, facts->target, bytes_of(""));
    if (!*fallback)
        *fallback = peers;
}

void peers_assign(struct facts **all, size_t count) {
    if (count < 2)
        return;
    AUTO(interner) keys = interner_new();
    struct peer_groups groups = {.keys = keys};
    for (size_t i = 0; i < count; i++) {
        struct bytes program = program_of(all[i]);
        if (program.length)
            add_to_group(&groups, all[i], program);
    }
    for (size_t i = 0; i < count; i++)
        if (!all[i]->peers)
            add_to_group(&groups, all[i], bytes_of(""));
    vec_each(peers, &groups.by_key)
        for (enum peer_measure measure = 0; measure < MEASURE_COUNT; measure++)
            vec_sort(&(*peers)->values[measure], compare_doubles);
    vec_free(&groups.by_key);
}

/* Indexes the sorted `values` as if one that equals `own` had been removed. */
static double other_at(const double *values, size_t position, double own) {
    return values[position] < own ? values[position] : values[position + 1];
}

static struct peer_comparison compare(struct facts *facts, enum peer_measure measure) {
    const double *values = facts->peers->values[measure].items;
    size_t count = facts->peers->values[measure].count;
    double own = measure_of(facts, measure);
    if (isnan(own) || count < 2)
        return (struct peer_comparison){own, NAN, NAN};
    size_t others = count - 1;
    double median = (other_at(values, (others - 1) / 2, own) + other_at(values, others / 2, own)) / 2;
    return (struct peer_comparison){own, median, other_at(values, others - 1, own)};
}

static struct rows make_peers(struct facts *facts) {
    const struct peers *peers = facts->peers;
    if (!peers || peers->count < 2)
        return (struct rows){0};
    bool silent = facts->evidence->profiles.count == 0;
    struct peers_row *row = arena_one(facts->arena, struct peers_row);
    *row =
        (struct peers_row){.count = (double)(peers->count - 1), .profiled = (double)peers->profiled, .silent = silent};
    if (!silent)
        row->profiled--;
    for (enum peer_measure measure = 0; measure < MEASURE_COUNT; measure++)
        row->comparisons[measure] = compare(facts, measure);
    if (peers->version_counts.count) {
        row->usual_version = interner_key(peers->versions, peers->commonest_version).data;
        row->version_share = (double)peers->version_counts.items[peers->commonest_version] / (double)peers->count;
    }
    return (struct rows){row, 1, NULL};
}

#define COMPARISON_COLUMN(name, measure, field, type, meaning) \
    { name, type, offsetof(struct peers_row, comparisons[measure].field), meaning, NULL }
#define COMPARISON_COLUMNS(name, measure, type, what) \
    COMPARISON_COLUMN("own_" name, measure, own, type, what), \
        COMPARISON_COLUMN("usual_" name, measure, median, type, "the median of that among its peers"), \
        COMPARISON_COLUMN("most_" name, measure, max, type, "the highest of that among its peers")

static const struct schema_column columns[] = {
    COLUMN(peers_row, count, TYPE_NUMBER, "how many peers it has"),
    COLUMN(peers_row, profiled, TYPE_NUMBER, "how many of them gave a profile"),
    COLUMN(peers_row, silent, TYPE_BOOLEAN, "whether it gave none itself"),
    COMPARISON_COLUMNS("cores", MEASURE_CORES, TYPE_NUMBER, "the cores that it used"),
    COMPARISON_COLUMNS("goroutines", MEASURE_GOROUTINES, TYPE_NUMBER, "its goroutines in the median snapshot"),
    COMPARISON_COLUMNS("heap", MEASURE_HEAP, TYPE_BYTES, "its heap in the median snapshot"),
    COLUMN(peers_row, usual_version, TYPE_VERSION, "the commonest version among it and its peers"),
    COLUMN(peers_row, version_share, TYPE_SHARE, "the share of them that run it"),
    {0},
};

const struct fact_table peers_table = {
    {"peers", "the target beside the others of its program and role; no row where it has none",
     sizeof(struct peers_row), columns},
    make_peers,
    false};
