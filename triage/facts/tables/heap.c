/* The heap as a whole, and by the own function that allocates. */
#include <math.h>

#include "facts/heap_lag.h"
#include "facts/history.h"
#include "facts/stacks/blame.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 100, GO_SAMPLING_PERIOD = 512 << 10 };

struct heap_row {
    struct trend trend;
    struct numbers sizes;
    double observations, estimates, unobserved, error, allocation_rate;
    const char *file;
    struct history in_use, allocated;
};

struct site_row {
    const char *function, *site, *operation, *owner, *file;
    bool own, request, cut;
    struct trend trend;
    struct numbers sizes;
    double share, error, allocation_rate, allocation_share;
    struct texts stack;
    const struct history_group *group;
    double weight;
};

/* A heap profile is as of the last finished collection, so one that repeats the last is no new observation. */
static profile_list observations(struct facts *facts, double *unobserved, double *estimates) {
    profile_list profiles = history_profiles(facts, PROFILE_HEAP, PROFILE_SNAPSHOT, "inuse_space");
    if (profiles.count == 0) {
        vec_free(&profiles);
        profiles = history_profiles(facts, PROFILE_ALLOCS, PROFILE_CUMULATIVE, "inuse_space");
    }
    if (profiles.count == 0)
        return profiles;
    double start = (double)profiles.items[0]->time;
    double end = (double)(*vec_last(&profiles))->time;
    *estimates = (double)heap_lag_correct(facts, &profiles);
    double observed = start;
    size_t kept = 0;
    vec_each(profile, &profiles) {
        const struct profile *previous = kept ? profiles.items[kept - 1] : NULL;
        bool fresh = !previous || previous->types.count != (*profile)->types.count;
        for (size_t type = 0; !fresh && type < previous->types.count; type++)
            fresh = profile_total(previous, type) != profile_total(*profile, type);
        if (fresh) {
            observed = (double)(*profile)->time;
            profiles.items[kept++] = *profile;
        }
    }
    profiles.count = kept;
    *unobserved = (end - observed) / (end - start);
    return profiles;
}

/* One allocation is sampled for each `period` bytes, so an estimate's variance is its size times the period. */
static double sampling_error(const struct history *history, struct trend trend) {
    int64_t period = history->profiles[0]->period;
    return sqrt((fabs(trend.first) + fabs(trend.last)) * (double)(period > 0 ? period : GO_SAMPLING_PERIOD));
}

static double rate_of(const struct history *history, struct numbers totals) {
    double seconds = history->times[history->length - 1] - history->times[0];
    return seconds > 0 ? (totals.items[totals.count - 1] - totals.items[0]) / seconds : NAN;
}

static struct rows make_heap(struct facts *facts) {
    double unobserved = 0, estimates = 0;
    AUTO_FREE profile_list profiles = observations(facts, &unobserved, &estimates);
    if (profiles.count == 0)
        return facts_absent(facts, "heap", "heap profile");
    struct heap_row *row = arena_one(facts->arena, struct heap_row);
    row->in_use = history_of(facts, &profiles, "inuse_space");
    row->allocated = history_of(facts, &profiles, "alloc_space");
    row->sizes = history_totals(facts, &row->in_use);
    row->trend = trend_of(row->in_use.times, row->sizes);
    row->unobserved = unobserved;
    row->estimates = estimates;
    row->observations = (double)profiles.count;
    row->error = sampling_error(&row->in_use, row->trend);
    row->allocation_rate = rate_of(&row->allocated, history_totals(facts, &row->allocated));
    row->file = (*vec_last(&profiles))->file;
    return (struct rows){row, 1, NULL};
}

static struct site_row measure(struct facts *facts, const struct heap_row *heap, const struct history_group *group) {
    const struct function *site = code_function(facts->code, (function_id)group->key);
    struct site_row row = {.site = site->name,
                           .owner = code_part(facts->code, site->owner),
                           .own = site->own,
                           .file = heap->file,
                           .sizes = group->sums,
                           .group = group};
    double allocated[2] = {0};
    for (size_t i = 0; i < group->count; i++) {
        allocated[0] += history_values(&heap->allocated, group->members[i])[0];
        allocated[1] += history_values(&heap->allocated, group->members[i])[heap->allocated.length - 1];
    }
    row.trend = trend_of(heap->in_use.times, group->sums);
    row.share = heap->trend.last > 0 ? row.trend.last / heap->trend.last : 0;
    row.error = sampling_error(&heap->in_use, row.trend);
    row.allocation_rate = rate_of(&heap->allocated, (struct numbers){allocated, 2});
    row.allocation_share = heap->allocation_rate > 0 ? row.allocation_rate / heap->allocation_rate : NAN;
    row.weight = fmax(row.share, row.allocation_share);
    return row;
}

/* A site is described by the stacks that matter most about it: those that grow, or churn, or else are large. */
static void describe(struct facts *facts, const struct heap_row *heap, struct site_row *row) {
    bool grows = row->trend.last - row->trend.first > 2 * row->error || row->trend.rising == 1;
    bool churns = !grows && row->allocation_share > row->share;
    AUTO_FREE weighted_list stacks =
        history_weights(churns ? &heap->allocated : &heap->in_use, row->group, grows || churns);
    struct blame blame =
        blame_stacks(facts->arena, facts->graph, &stacks, (function_id)row->group->key, BLAME_ALLOCATION);
    row->function = blame.function;
    row->operation = blame.operation;
    row->request = blame.request;
    row->cut = blame.cut;
    row->stack = blame.stack;
}

static int weightiest_first(const void *left, const void *right) {
    const struct site_row *a = left;
    const struct site_row *b = right;
    return a->weight != b->weight ? COMPARE(b->weight, a->weight) : strcmp(a->site, b->site);
}

static int largest_first(const void *left, const void *right) {
    const struct site_row *a = left;
    const struct site_row *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->site, b->site);
}

static int fastest_first(const void *left, const void *right) {
    const struct site_row *a = left;
    const struct site_row *b = right;
    return a->trend.rate != b->trend.rate ? COMPARE(b->trend.rate, a->trend.rate) : strcmp(a->site, b->site);
}

static struct rows make_sites(struct facts *facts) {
    const struct rows *summary = facts_rows(facts, &heap_table.schema);
    const struct heap_row *heap = summary->items;
    if (!heap)
        return *summary;
    AUTO_FREE uint64_t *keys = xcalloc(heap->in_use.count, sizeof *keys);
    for (size_t i = 0; i < heap->in_use.count; i++)
        keys[i] = code_site(facts->code, heap->in_use.stacks[i]);
    size_t count = 0;
    const struct history_group *groups = history_groups(facts, &heap->in_use, keys, &count);
    AUTO_VEC(struct site_row) rows = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&rows, measure(facts, heap, &groups[i]));
    vec_sort(&rows, weightiest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    vec_each(row, &rows)
        describe(facts, heap, row);
    vec_sort(&rows, largest_first);
    return FACTS_ROWS(facts, &rows);
}

static struct rows make_growth(struct facts *facts) {
    struct rows rows = *facts_rows(facts, &heap_sites_table.schema);
    const struct heap_row *heap = facts_rows(facts, &heap_table.schema)->items;
    if (!heap)
        return rows;
    if (heap->observations < 3)
        return facts_missing(facts, "needs three heap snapshots with a collection between them; the bundle has %s",
                             heap->observations == 1 ? "one" : "two");
    if (isnan(heap->trend.rate))
        return facts_missing(facts, "the heap profiles don't say when they were taken");
    void *sorted = arena_copy(facts->arena, (struct bytes){rows.items, rows.count * sizeof(struct site_row)});
    qsort(sorted, rows.count, sizeof(struct site_row), fastest_first);
    return (struct rows){sorted, rows.count, NULL};
}

static const struct schema_column heap_columns[] = {
    TREND_COLUMNS(heap_row, TYPE_BYTES, TYPE_BYTE_RATE, "the heap in use"),
    COLUMN(heap_row, sizes, TYPE_SIZES, "the heap in use at each observation"),
    COLUMN(heap_row, observations, TYPE_NUMBER, "how many heap snapshots differ from the one before"),
    COLUMN(heap_row, estimates, TYPE_NUMBER, "how many of those are estimates, made in place of stale profiles"),
    COLUMN(heap_row, unobserved, TYPE_SHARE, "the share of the capture that came after the last collection"),
    COLUMN(heap_row, error, TYPE_BYTES, "how far sampling alone moves the heap between two snapshots"),
    COLUMN(heap_row, allocation_rate, TYPE_BYTE_RATE, "how fast memory is allocated, which takes two heap snapshots"),
    COLUMN(heap_row, file, TYPE_TEXT, "the last heap profile's file"),
    {0},
};

static const struct schema_column site_columns[] = {
    COLUMN(site_row, function, TYPE_FUNCTION, "the application's innermost function that is particular to this memory"),
    COLUMN(site_row, site, TYPE_FUNCTION, "the innermost function outside the known libraries"),
    COLUMN(site_row, owner, TYPE_FUNCTION, "the site's type, or else its package"),
    COLUMN(site_row, own, TYPE_BOOLEAN, "whether the stacks have any function outside the known libraries"),
    COLUMN(site_row, request, TYPE_BOOLEAN, "whether it is allocated while serving a request"),
    COLUMN(site_row, operation, TYPE_FUNCTION, "the handler, job or loop that leads there"),
    TREND_COLUMNS(site_row, TYPE_BYTES, TYPE_BYTE_RATE, "its memory in use"),
    COLUMN(site_row, sizes, TYPE_SIZES, "its memory in use at each observation"),
    COLUMN(site_row, share, TYPE_SHARE, "its share of the heap in the last snapshot"),
    COLUMN(site_row, error, TYPE_BYTES, "how far sampling alone moves it between two snapshots"),
    COLUMN(site_row, allocation_rate, TYPE_BYTE_RATE, "how fast it allocates, which takes two heap snapshots"),
    COLUMN(site_row, allocation_share, TYPE_SHARE, "its share of what is allocated, which takes two heap snapshots"),
    COLUMN(site_row, cut, TYPE_BOOLEAN, "whether most of its stacks have lost their outer frames"),
    COLUMN(site_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(site_row, file, TYPE_TEXT, "the last heap profile's file"),
    {0},
};

const struct fact_table heap_table = {
    {"heap", "the heap profiles together", sizeof(struct heap_row), heap_columns}, make_heap, true};
const struct fact_table heap_sites_table = {
    {"heap.sites", "memory by the function that allocates it, largest first", sizeof(struct site_row), site_columns},
    make_sites,
    true};
const struct fact_table heap_growth_table = {
    {"heap.growth", "heap.sites where there is a trend to judge, fastest first", sizeof(struct site_row), site_columns},
    make_growth,
    true};
