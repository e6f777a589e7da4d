/* Allocations and exceptions, grouped by the innermost application function. */
#include "facts/tables/tables.h"
#include "facts/tables/timed_sites.h"

static struct rows rows_with_types(struct facts *facts, const profile_list *profiles, const char *sample_type,
                                   const struct fact_table *table) {
    return sites_rows(timed_sites_find(facts, (struct timed_query){.profiles = profiles,
                                                                   .amount_type = sample_type,
                                                                   .label = LABEL_TYPE,
                                                                   .key_of = timed_sites_by_function,
                                                                   .purpose = PURPOSE_ALLOCATION,
                                                                   .schema = &table->schema}));
}

/* Uses the first kind of profile that the bundle has. .NET's events and Go's delta profiles are windows, and Go's heap
 * profiles are cumulative. */
static struct rows make_allocations(struct facts *facts) {
    static const struct {
        enum profile_kind kind;
        enum profile_span span;
    } sources[] = {{PROFILE_ALLOCS, PROFILE_WINDOW},
                   {PROFILE_HEAP, PROFILE_SNAPSHOT},
                   {PROFILE_ALLOCS, PROFILE_CUMULATIVE},
                   {PROFILE_HEAP, PROFILE_WINDOW}};
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        AUTO_FREE profile_list profiles =
            stack_history_profiles(facts, sources[i].kind, sources[i].span, "alloc_space");
        if (profiles.count)
            return rows_with_types(facts, &profiles, "alloc_space", &allocations_sites_table);
    }
    return facts_absent(facts, "allocs", "allocation events");
}

static struct rows make_deltas(struct facts *facts) {
    AUTO_FREE profile_list profiles = stack_history_profiles(facts, PROFILE_HEAP, PROFILE_WINDOW, "inuse_space");
    if (profiles.count == 0)
        return facts_missing(facts, "no delta heap profile");
    return rows_with_types(facts, &profiles, "inuse_space", &heap_deltas_table);
}

static struct rows make_exceptions(struct facts *facts) {
    AUTO_FREE profile_list profiles = stack_history_profiles(facts, PROFILE_EXCEPTION, PROFILE_WINDOW, "exceptions");
    if (profiles.count == 0)
        return facts_absent(facts, "exception", "exception events");
    return rows_with_types(facts, &profiles, "exceptions", &exceptions_sites_table);
}

#define TYPED_COLUMNS \
    SITE_FUNCTION_COLUMN, TIMED_COLUMNS, SITE_COLUMN("type", label, TYPE_TEXT, "their commonest type"), \
        SITE_COLUMN("type_share", label_share, TYPE_SHARE, "the part of them that has that type")

static const struct schema_column allocation_columns[] = {
    TYPED_COLUMNS,
    SITE_COLUMN("amount", amount, TYPE_BYTES, "what was allocated there"),
    COLUMN(timed_site, rate, TYPE_BYTE_RATE, "the same each second"),
    {0},
};

static const struct schema_column delta_columns[] = {
    SITE_FUNCTION_COLUMN,
    TIMED_COLUMNS,
    SITE_COLUMN("amount", amount, TYPE_BYTES, "how much more of its memory is in use"),
    {0},
};

static const struct schema_column exception_columns[] = {
    TYPED_COLUMNS,
    SITE_COLUMN("amount", amount, TYPE_NUMBER, "how many were thrown there"),
    COLUMN(timed_site, rate, TYPE_RATE, "the same each second"),
    {0},
};

const struct fact_table allocations_sites_table =
    TIMED_TABLE("allocations.sites", "allocations by function, most first", allocation_columns, make_allocations);
const struct fact_table exceptions_sites_table = TIMED_TABLE(
    "exceptions.sites", "exceptions by the function that throws them, most first", exception_columns, make_exceptions);
const struct fact_table heap_deltas_table =
    TIMED_TABLE("heap.deltas", "the sites that gained in a delta heap profile, most first", delta_columns, make_deltas);
