/* Groups the stacks of any kind of profile into sites. A site is the stacks that end in one place, such as a wait or an
 * allocation. It has a value in each profile, a trend, and a function to blame.
 *
 * Each table supplies the key that makes two stacks the same site. Its rows start with a `struct profile_site`, which
 * is followed by the table's own columns.
 *
 * Finding a site's culprit and its operation takes several passes over its frames, and most rules reject most rows by
 * their amounts. So each is computed when one of its columns is first read. */
#pragma once

#include "facts/stack_history.h"

/* How a site's values in several profiles are combined into one amount. */
enum site_amount {
    AMOUNT_SUM,   /* for windows: the sum */
    AMOUNT_GAIN,  /* for cumulative profiles: the last minus the first */
    AMOUNT_LEVEL, /* for snapshots: the last */
};

/* Entries with the same `group` and `detail` are one site. */
struct site_group_key {
    uint64_t group;
    const char *detail;   /* compared as a pointer; may be NULL */
    function_id function; /* the function that names the site */
    bool skip;
};

/* What attribution says about a set of stacks. Any name may be NULL. */
struct culprit {
    const char *function, *runner_up, *why;
    const char *inner; /* the innermost application function that has most of the weight */
    const char *root, *entry;
    double coverage, inner_coverage; /* the shares of the weight that pass through `function` and `inner` */
    bool has_app_frames, in_main_module;
    stack_id typical;
    struct texts stack;
};

struct profile_site {
    const char *name, *owner, *detail, *file;
    struct numbers series;
    struct trend trend;
    bool growing;
    double amount, share;
    double truncated; /* the share of the weight whose stacks have lost their outer frames */
    bool is_truncated, is_request;
    const char *label; /* see sites_add_labels */
    double label_share;

    /* Filled by sites_find_culprit. */
    bool has_culprit;
    struct culprit culprit;

    /* Filled by sites_find_operations. */
    bool has_operations;
    const char *operation; /* the handler, job or loop that most of the weight is under, or NULL */
    double operations;     /* how many there are */

    const struct site_source *source;
    function_id function;
    uint64_t group;
    uint32_t *members; /* the indexes of its entries in the history */
    size_t member_count;
};

/* Fills the columns of a row that depend on its culprit. */
typedef void site_culprit_fn(struct facts *facts, void *row, const void *context);

struct site_query {
    const struct stack_history *history;
    const struct site_group_key *keys; /* for each entry */
    enum site_amount amount;
    enum attribution_purpose purpose;
    const struct schema *schema; /* of the rows */
    site_culprit_fn *on_culprit; /* or NULL */
    const void *context;         /* for `on_culprit`; it must live as long as the facts */
};

struct sites {
    char *rows;
    size_t count, row_size;
};

/* The rows are allocated in the facts' arena, largest amount first. The table's own columns start as missing values. */
struct sites sites_find(struct facts *facts, struct site_query query);

static inline void *sites_row(struct sites sites, size_t index) {
    return sites.rows + index * sites.row_size;
}

/* Drops the sites whose amount is not positive, which are the last ones. */
void sites_drop_empty(struct sites *sites);

static inline struct rows sites_rows(struct sites sites) {
    return (struct rows){sites.rows, sites.count, NULL};
}

/* Keys that group each entry by its innermost application function. They are allocated in the facts' arena. */
struct site_group_key *sites_keys_by_function(struct facts *facts, const struct stack_history *history);

/* The site's amount in another history of the same profiles. */
double sites_amount_in(const struct profile_site *site, const struct stack_history *history, enum site_amount amount);

/* Sets each site's `label` to the value of the label `key` that has most of its amount. If `key` is NULL, it is set to
 * the heaviest "key=value" among all text labels. */
void sites_add_labels(struct facts *facts, struct sites sites, const struct stack_history *history, const char *key);

/* Finds the function to blame for the stacks. `fallback` is used if they have no application frame. */
struct culprit sites_culprit(struct facts *facts, const weighted_stacks *stacks, enum attribution_purpose purpose,
                             function_id fallback);

/* The `compute` functions of the lazy columns. Each does its work once for a row. C code calls them before it reads
 * those fields. */
void sites_find_culprit(void *row);
void sites_find_operations(void *row);

/* A column of `struct culprit`, and a column that `on_culprit` fills. */
#define CULPRIT_COLUMN(name, field, type, meaning) \
    { name, type, offsetof(struct profile_site, culprit.field), meaning, sites_find_culprit }
#define AFTER_CULPRIT_COLUMN(row, field, type, meaning) \
    { #field, type, offsetof(struct row, field), meaning, sites_find_culprit }

#define OPERATION_COLUMN(field, type, meaning) \
    { #field, type, offsetof(struct profile_site, field), meaning, sites_find_operations }

#define SITE_COLUMN(name, field, type, meaning) \
    { name, type, offsetof(struct profile_site, field), meaning, NULL }

/* The columns that every table of sites has, after the one that names the row. */
#define SITE_COLUMNS \
    SITE_COLUMN("site", name, TYPE_FUNCTION, "the function in which the stacks end, outside the known libraries"), \
        SITE_COLUMN("owner", owner, TYPE_FUNCTION, "the site's type, or else its package"), \
        CULPRIT_COLUMN("own", has_app_frames, TYPE_BOOLEAN, "whether the stacks have any application function"), \
        CULPRIT_COLUMN("application", in_main_module, TYPE_BOOLEAN, "whether `function` is in the main module"), \
        CULPRIT_COLUMN("runner_up", runner_up, TYPE_FUNCTION, "the second choice for `function`, if it is close"), \
        SITE_COLUMN("request", is_request, TYPE_BOOLEAN, "whether most of the stacks serve a request"), \
        OPERATION_COLUMN(operation, TYPE_FUNCTION, "the handler, job or loop that most are under"), \
        CULPRIT_COLUMN("root", root, TYPE_FUNCTION, "where their goroutines or threads start"), \
        SITE_COLUMN("cut", is_truncated, TYPE_BOOLEAN, "whether most stacks have lost their outer frames"), \
        CULPRIT_COLUMN("stack", stack, TYPE_STACK, "the typical stack"), \
        SITE_COLUMN("file", file, TYPE_TEXT, "the last profile's file"), \
        CULPRIT_COLUMN("why", why, TYPE_TEXT, "the scores that chose `function`; only in `rules explain`")

#define SITE_FUNCTION_COLUMN CULPRIT_COLUMN("function", function, TYPE_FUNCTION, "the function to blame")

/* The columns of a `struct trend`, and `growing`. `what` is the thing that is counted. */
#define TREND_COLUMN(row, field, type, meaning) \
    { #field, type, offsetof(struct row, trend.field), meaning, NULL }
#define TREND_COLUMNS(row, type, rate_type, what) \
    TREND_COLUMN(row, first, type, what " in the first snapshot"), \
        TREND_COLUMN(row, last, type, what " in the last snapshot"), \
        {"least", type, offsetof(struct row, trend.min), what " at the lowest", NULL}, \
        {"most", type, offsetof(struct row, trend.max), what " at the highest", NULL}, \
        TREND_COLUMN(row, median, type, what " in the median snapshot"), \
        TREND_COLUMN(row, rate, rate_type, "the Theil–Sen slope of " what), \
        TREND_COLUMN(row, growth, type, "that slope over the whole capture"), \
        TREND_COLUMN(row, rising, TYPE_SHARE, "the share of the steps between snapshots that go up"), \
        TREND_COLUMN(row, falling, TYPE_SHARE, "the share of those that go down"), \
        TREND_COLUMN(row, recent, TYPE_SHARE, \
                     "the slope over the last third as a share of the whole; near 0 once level"), \
        COLUMN(row, growing, TYPE_BOOLEAN, "whether it keeps growing, by the test in `weights.settings`")
