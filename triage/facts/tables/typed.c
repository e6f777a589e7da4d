/* Events that have a stack and a type, such as .NET's allocations and exceptions, by the own function nearest to them.
 */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/history.h"
#include "facts/stacks/blame.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 50 };

struct typed_row {
    const char *function, *site, *operation, *type, *file;
    bool own;
    double amount, rate, share, type_share, covered;
    struct texts stack;
    const struct history_group *group;
};

static int largest_first(const void *left, const void *right) {
    const struct typed_row *a = left;
    const struct typed_row *b = right;
    return a->amount != b->amount ? COMPARE(b->amount, a->amount) : strcmp(a->site, b->site);
}

/* Gives each row the type that most of its amount has. */
static void find_types(struct facts *facts, const struct history *history, const char *sample_type,
                       struct typed_row *rows, size_t count) {
    AUTO_FREE uint32_t *row_of = xcalloc(pool_stack_count(facts->pool), sizeof *row_of); /* from 1 */
    for (uint32_t row = 0; row < count; row++)
        for (size_t i = 0; i < rows[row].group->count; i++)
            row_of[history->stacks[rows[row].group->members[i]]] = row + 1;
    AUTO(interner) pairs = interner_new();
    AUTO_VEC(double) shares = {0};
    for (size_t at = 0, column = 0; at < history->length; at++) {
        const struct profile *profile = history->profiles[at];
        for (size_t i = 0; i < profile->samples.count && profile_find_type(profile, sample_type, &column); i++) {
            const struct label *type = pool_find_label(facts->pool, profile->samples.items[i].labels, LABEL_TYPE);
            uint32_t pair[] = {row_of[profile->samples.items[i].stack], type ? type->text : 0};
            if (!pair[0] || !pair[1])
                continue;
            struct typed_row *row = &rows[pair[0] - 1];
            double share = *vec_at(&shares, interner_add(pairs, KEY_OF(pair))) +=
                (double)profile_values(profile, i)[column] / row->amount;
            row->type = share > row->type_share ? pool_string(facts->pool, pair[1]) : row->type;
            row->type_share = fmax(row->type_share, share);
        }
    }
}

static void describe(struct facts *facts, const struct history *history, double total, struct typed_row *row) {
    AUTO_FREE weighted_list stacks = history_weights(history, row->group, false);
    struct blame blame =
        blame_stacks(facts->arena, facts->graph, &stacks, (function_id)row->group->key, BLAME_ALLOCATION);
    for (size_t at = 0; at < history->length; at++)
        row->covered += timestamp_seconds(history->profiles[at]->duration);
    row->rate = row->covered > 0 ? row->amount / row->covered : NAN;
    row->share = row->amount / total;
    row->function = blame.function;
    row->operation = blame.operation;
    row->stack = blame.stack;
    row->file = history->profiles[history->length - 1]->file;
}

static struct rows typed_rows(struct facts *facts, enum profile_kind kind, const char *sample_type, const char *what) {
    AUTO_FREE profile_list profiles = history_profiles(facts, kind, PROFILE_WINDOW, sample_type);
    if (profiles.count == 0)
        return facts_absent(facts, profile_kind_name(kind), what);
    struct history history = history_of(facts, &profiles, sample_type);
    AUTO_FREE uint64_t *keys = xcalloc(history.count, sizeof *keys);
    for (size_t i = 0; i < history.count; i++)
        keys[i] = code_site(facts->code, history.stacks[i]);
    size_t count = 0;
    const struct history_group *groups = history_groups(facts, &history, keys, &count);
    AUTO_VEC(struct typed_row) rows = {0};
    double total = 0;
    for (const struct history_group *group = groups; group < groups + count; group++) {
        const struct function *site = code_function(facts->code, (function_id)group->key);
        struct typed_row row = {.site = site->name, .own = site->own, .group = group};
        for (size_t at = 0; at < history.length; at++)
            row.amount += group->sums.items[at];
        total += fmax(row.amount, 0);
        if (row.amount > 0)
            vec_push(&rows, row);
    }
    vec_sort(&rows, largest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    vec_each(row, &rows)
        describe(facts, &history, total, row);
    find_types(facts, &history, sample_type, rows.items, rows.count);
    return FACTS_ROWS(facts, &rows);
}

static struct rows make_allocations(struct facts *facts) {
    return typed_rows(facts, PROFILE_ALLOCS, "alloc_space", "allocation events");
}

static struct rows make_exceptions(struct facts *facts) {
    return typed_rows(facts, PROFILE_EXCEPTION, "exceptions", "exception events");
}

#define TYPED_COLUMNS \
    COLUMN(typed_row, function, TYPE_FUNCTION, "the application's innermost function that is particular to them"), \
        COLUMN(typed_row, site, TYPE_FUNCTION, "the innermost function outside the known libraries"), \
        COLUMN(typed_row, own, TYPE_BOOLEAN, "whether the stacks have any function outside the known libraries"), \
        COLUMN(typed_row, operation, TYPE_FUNCTION, "the handler, job or loop that leads there"), \
        COLUMN(typed_row, type, TYPE_TEXT, "their commonest type"), \
        COLUMN(typed_row, type_share, TYPE_SHARE, "the part of them that has that type"), \
        COLUMN(typed_row, share, TYPE_SHARE, "their share of all"), \
        COLUMN(typed_row, covered, TYPE_DURATION, "over how long they were recorded"), \
        COLUMN(typed_row, stack, TYPE_STACK, "their heaviest stack"), \
        COLUMN(typed_row, file, TYPE_TEXT, "the last such profile's file")

static const struct schema_column allocation_columns[] = {
    TYPED_COLUMNS,
    COLUMN(typed_row, amount, TYPE_BYTES, "what was allocated there"),
    COLUMN(typed_row, rate, TYPE_BYTE_RATE, "the same each second"),
    {0},
};

static const struct schema_column exception_columns[] = {
    TYPED_COLUMNS,
    COLUMN(typed_row, amount, TYPE_NUMBER, "how many were thrown there"),
    COLUMN(typed_row, rate, TYPE_RATE, "the same each second"),
    {0},
};

const struct fact_table allocations_sites_table = {{"allocations.sites",
                                                    "allocations during the capture by function, most first",
                                                    sizeof(struct typed_row), allocation_columns},
                                                   make_allocations,
                                                   true};
const struct fact_table exceptions_sites_table = {{"exceptions.sites",
                                                   "exceptions by the function that throws them, most first",
                                                   sizeof(struct typed_row), exception_columns},
                                                  make_exceptions,
                                                  true};
