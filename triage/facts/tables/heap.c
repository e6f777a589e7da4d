/* The heap as a whole, and by the application function that allocates. */
#include <math.h>

#include "facts/heap_lag.h"
#include "facts/sites.h"
#include "facts/tables/tables.h"

/* Go's default MemProfileRate, for a profile that states no period. */
enum { GO_SAMPLING_PERIOD = 512 << 10 };

struct heap_row {
    struct trend trend;
    bool growing;
    struct numbers sizes;
    double observations, estimates, unobserved, error, allocation_rate;
    const char *file;
    struct stack_history in_use, allocated;
};

struct heap_site {
    struct profile_site site;
    double error, allocation_rate, allocation_share;
};

static bool totals_differ(const struct profile *a, const struct profile *b) {
    if (a->types.count != b->types.count)
        return true;
    for (size_t type = 0; type < a->types.count; type++)
        if (profile_total(a, type) != profile_total(b, type))
            return true;
    return false;
}

/* The heap profiles to use. A heap profile describes the last finished collection, so one that equals its predecessor
 * is dropped. `unobserved` is the share of the capture that came after the last observation. */
static profile_list observations(struct facts *facts, double *unobserved, double *estimates) {
    profile_list profiles = stack_history_profiles(facts, PROFILE_HEAP, PROFILE_SNAPSHOT, "inuse_space");
    if (profiles.count == 0) {
        vec_free(&profiles);
        profiles = stack_history_profiles(facts, PROFILE_ALLOCS, PROFILE_CUMULATIVE, "inuse_space");
    }
    if (profiles.count == 0)
        return profiles;
    double start = (double)profiles.items[0]->time;
    double end = (double)(*vec_last(&profiles))->time;
    *estimates = (double)heap_lag_correct(facts, &profiles);
    size_t kept = 1;
    for (size_t i = 1; i < profiles.count; i++)
        if (totals_differ(profiles.items[kept - 1], profiles.items[i]))
            profiles.items[kept++] = profiles.items[i];
    profiles.count = kept;
    *unobserved = (end - fmax(start, (double)profiles.items[kept - 1]->time)) / (end - start);
    return profiles;
}

/* One allocation is sampled for each `period` bytes, so an estimate's variance is its size times the period. */
static double sampling_error(const struct stack_history *history, struct trend trend) {
    int64_t period = history->profiles[0]->period;
    if (period <= 0)
        period = GO_SAMPLING_PERIOD;
    return sqrt((fabs(trend.first) + fabs(trend.last)) * (double)period);
}

static double elapsed_seconds(const struct stack_history *history) {
    double seconds = history->times[history->profile_count - 1] - history->times[0];
    return seconds > 0 ? seconds : NAN;
}

static struct rows make_heap(struct facts *facts) {
    double unobserved = 0;
    double estimates = 0;
    AUTO_FREE profile_list profiles = observations(facts, &unobserved, &estimates);
    if (profiles.count == 0)
        return facts_absent(facts, "heap", "heap profile");
    struct heap_row *row = arena_one(facts->arena, struct heap_row);
    row->in_use = stack_history_build(facts, &profiles, "inuse_space", NULL);
    row->allocated = stack_history_ends(facts, &row->in_use, "alloc_space");
    row->sizes = stack_history_totals(facts, &row->in_use);
    row->trend = trend_of(row->in_use.times, row->sizes);
    row->growing = trend_is_growing(&row->trend, &facts->weights->trend);
    row->unobserved = unobserved;
    row->estimates = estimates;
    row->observations = (double)profiles.count;
    row->error = sampling_error(&row->in_use, row->trend);
    struct numbers allocated = stack_history_totals(facts, &row->allocated);
    row->allocation_rate =
        (allocated.items[allocated.count - 1] - allocated.items[0]) / elapsed_seconds(&row->allocated);
    row->file = (*vec_last(&profiles))->file;
    return (struct rows){row, 1, NULL};
}

static struct rows find_sites(struct facts *facts, const struct heap_row *heap, const struct site_group_key *keys) {
    struct site_query query = {.history = &heap->in_use,
                               .keys = keys,
                               .amount = AMOUNT_LEVEL,
                               .purpose = PURPOSE_ALLOCATION,
                               .schema = &heap_sites_table.schema};
    struct sites sites = sites_find(facts, query);
    for (size_t i = 0; i < sites.count; i++) {
        struct heap_site *row = sites_row(sites, i);
        row->error = sampling_error(&heap->in_use, row->site.trend);
        row->allocation_rate =
            sites_amount_in(&row->site, &heap->allocated, AMOUNT_GAIN) / elapsed_seconds(&heap->allocated);
        row->allocation_share = heap->allocation_rate > 0 ? row->allocation_rate / heap->allocation_rate : NAN;
    }
    return sites_rows(sites);
}

static struct rows make_sites(struct facts *facts) {
    const struct rows *summary = facts_rows(facts, &heap_table.schema);
    const struct heap_row *heap = summary->items;
    if (!heap)
        return *summary;
    return find_sites(facts, heap, sites_keys_by_function(facts, &heap->in_use));
}

static struct rows make_total(struct facts *facts) {
    const struct rows *summary = facts_rows(facts, &heap_table.schema);
    const struct heap_row *heap = summary->items;
    if (!heap)
        return *summary;
    struct site_group_key *keys = sites_keys_by_function(facts, &heap->in_use);
    for (size_t i = 0; i < heap->in_use.entry_count; i++)
        keys[i].group = 0;
    return find_sites(facts, heap, keys);
}

static int fastest_first(const void *left, const void *right) {
    const struct profile_site *a = left;
    const struct profile_site *b = right;
    if (a->trend.rate != b->trend.rate)
        return COMPARE(b->trend.rate, a->trend.rate);
    return strcmp(a->name, b->name);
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
    void *sorted = arena_copy(facts->arena, (struct bytes){rows.items, rows.count * sizeof(struct heap_site)});
    qsort(sorted, rows.count, sizeof(struct heap_site), fastest_first);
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
    SITE_FUNCTION_COLUMN,
    SITE_COLUMNS,
    CULPRIT_COLUMN("coverage", coverage, TYPE_SHARE, "the share of its growth, or else its size, under `function`"),
    TREND_COLUMNS(profile_site, TYPE_BYTES, TYPE_BYTE_RATE, "its memory in use"),
    SITE_COLUMN("sizes", series, TYPE_SIZES, "its memory in use at each observation"),
    SITE_COLUMN("share", share, TYPE_SHARE, "its share of the heap in the last snapshot"),
    COLUMN(heap_site, error, TYPE_BYTES, "how far sampling alone moves it between two snapshots"),
    COLUMN(heap_site, allocation_rate, TYPE_BYTE_RATE, "how fast it allocates, which takes two heap snapshots"),
    COLUMN(heap_site, allocation_share, TYPE_SHARE, "its share of what is allocated, which takes two heap snapshots"),
    {0},
};

#define HEAP_SITE_TABLE(name, about, make_rows) \
    { .schema = {name, about, sizeof(struct heap_site), site_columns}, .make = make_rows, .from_profiles = true }

const struct fact_table heap_table = {
    .schema = {"heap", "the heap profiles together", sizeof(struct heap_row), heap_columns},
    .make = make_heap,
    .from_profiles = true,
};
const struct fact_table heap_sites_table =
    HEAP_SITE_TABLE("heap.sites", "memory by the function that allocates it, largest first", make_sites);
const struct fact_table heap_growth_table =
    HEAP_SITE_TABLE("heap.growth", "heap.sites where there is a trend to judge, fastest first", make_growth);
const struct fact_table heap_total_table =
    HEAP_SITE_TABLE("heap.total", "the whole heap as one site, with the function that most of it is under", make_total);
