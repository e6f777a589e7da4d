/* Sites of events that happen over a span of time: lock waits, I/O, allocations, exceptions and a trace's events. Their
 * tables share one row struct, and differ in the columns that they expose. */
#pragma once

#include "facts/sites.h"

struct timed_site {
    struct profile_site site;
    double covered;     /* seconds */
    double rate;        /* the amount per second */
    double time;        /* seconds */
    double average;     /* how many are in progress at a time */
    double count, mean; /* how often it happened, and the seconds that each took */
    double count_rate;
    const char *call; /* the innermost function of the typical stack */
    bool holds, from_trace;
};

struct timed_query {
    const profile_list *profiles;       /* at least one */
    const char *amount_type;            /* the sample type that ranks the sites; NULL: the default */
    const char *time_type, *count_type; /* either may be NULL */
    const char *label;                  /* the label key for sites_add_labels, or NULL */
    stack_history_label_fn *label_of;   /* or NULL */
    struct site_group_key (*key_of)(struct facts *facts, struct stack_history_entry entry);
    enum attribution_purpose purpose;
    const struct schema *schema;
};

/* Windows are summed. For cumulative profiles, the first is subtracted from the last. */
struct sites timed_sites_find(struct facts *facts, struct timed_query query);

/* Two choices for `key_of`: the innermost application function, or where a stack waits and for what. */
struct site_group_key timed_sites_by_function(struct facts *facts, struct stack_history_entry entry);
struct site_group_key timed_sites_by_wait(struct facts *facts, struct stack_history_entry entry);

#define TIMED_COLUMN(name, field, type, meaning) \
    { name, type, offsetof(struct timed_site, field), meaning, NULL }
#define TIMED_COLUMNS \
    SITE_COLUMNS, SITE_COLUMN("share", share, TYPE_SHARE, "its share of the table"), \
        COLUMN(timed_site, covered, TYPE_DURATION, "over how long it was measured")
#define TIMED_TABLE(name, about, columns, make_rows) \
    { .schema = {name, about, sizeof(struct timed_site), columns}, .make = make_rows, .from_profiles = true }
