/* Heap sites and goroutine groups, in both runs. */
#include <math.h>

#include "facts/stacks/function_name.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/tables.h"

/* A row of heap.sites or of goroutines.groups. */
struct table_row {
    const struct schema *schema;
    const void *row;
};

static struct value cell(struct table_row source, const char *name) {
    return facts_cell(source.schema, source.row, name);
}

static void add_key(struct buffer *key, struct regex *unstable_parts, struct table_row source) {
    const char *place = cell(source, "site").text;
    const char *wait = cell(source, "wait").text;
    /* All waiters for one type's locks are one group, whichever method most of them are in. */
    if (cell(source, "lock").number != 0) {
        place = cell(source, "owner").text;
        wait = "lock";
    }
    if (place)
        function_name_add_stable(key, unstable_parts, place);
    buffer_add_byte(key, '\n');
    if (wait)
        buffer_add_text(key, wait);
}

static struct change_row new_row(struct table_row source, enum compared_run run) {
    struct change_row row = {
        .name = cell(source, "function").text,
        .detail = cell(source, "wait").text,
        .own = cell(source, "own").number != 0,
        .stack = cell(source, "stack").texts,
    };
    if (!row.name)
        row.name = cell(source, "site").text;
    if (run == RUN_AFTER)
        row.file = cell(source, "file").text;
    return row;
}

/* Both are treated as Poisson counts: of sampled allocations for the heap, whose `error` gives the bytes in one sample,
 * and of single goroutines otherwise. The variation within the run is added to that. */
static void add_estimate(struct estimate *estimate, struct table_row source, const char *readings) {
    double last = cell(source, "last").number;
    double both_ends = fabs(cell(source, "first").number) + fabs(last);
    struct value error = cell(source, "error");
    double sampling_unit = 1;
    if (!error.missing && both_ends != 0)
        sampling_unit = pow(error.number, 2) / both_ends;
    estimate->level += last;
    estimate->slope += cell(source, "rate").number;
    estimate->variance += fabs(last) * sampling_unit + changes_residual_variance(cell(source, readings).numbers,
                                                                                 cell(source, "median").number,
                                                                                 cell(source, "growth").number);
}

static struct rows compare(struct facts *facts, const struct schema *schema, const char *readings) {
    const char *missing = changes_missing_reason(facts, schema);
    if (missing)
        return (struct rows){.missing = missing};
    struct regex *unstable_parts = function_name_unstable_parts(facts->arena);
    struct changes changes = {0};
    /* The current run goes first, so that a row is described by its largest site in that run. */
    for (enum compared_run run = RUN_COUNT; run-- > 0;) {
        const struct rows *rows = facts_rows(changes_facts_of(facts, run), schema);
        for (size_t i = 0; i < rows->count; i++) {
            struct table_row source = {schema, schema_row(rows, schema, i)};
            AUTO_BUFFER key = {0};
            add_key(&key, unstable_parts, source);
            struct change_row *row = vec_at(&changes.rows, changes_find(&changes, buffer_bytes(&key)));
            if (!row->name)
                *row = new_row(source, run);
            add_estimate(&row->runs[run], source, readings);
        }
    }
    return changes_finish(facts, &changes);
}

static struct rows make_heap(struct facts *facts) {
    return compare(facts, &heap_sites_table.schema, "sizes");
}

static struct rows make_goroutines(struct facts *facts) {
    return compare(facts, &goroutines_groups_table.schema, "counts");
}

static const struct schema_column heap_columns[] = {
    CHANGE_COLUMN("function", name, TYPE_FUNCTION, "the application's innermost function that is particular to it"),
    COLUMN(change_row, own, TYPE_BOOLEAN, "whether the stacks have any function outside the known libraries"),
    CHANGE_COLUMNS(TYPE_BYTES, "its memory in use, in the last snapshot,"),
    CHANGE_SLOPES(TYPE_BYTE_RATE),
    COLUMN(change_row, stack, TYPE_STACK, "its heaviest stack"),
    {0},
};

static const struct schema_column goroutine_columns[] = {
    CHANGE_COLUMN("function", name, TYPE_FUNCTION, "the application's innermost function that is particular to them"),
    CHANGE_COLUMN("wait", detail, TYPE_TEXT, "what they wait for; or running"),
    COLUMN(change_row, own, TYPE_BOOLEAN, "whether the stacks have any function outside the known libraries"),
    CHANGE_COLUMNS(TYPE_NUMBER, "their number, in the last snapshot,"),
    CHANGE_SLOPES(TYPE_RATE),
    COLUMN(change_row, stack, TYPE_STACK, "the commonest stack"),
    {0},
};

const struct fact_table changes_heap_table = {
    .schema = {"changes.heap", "heap sites, against the baseline", sizeof(struct change_row), heap_columns},
    .make = make_heap,
};
const struct fact_table changes_goroutines_table = {
    .schema = {"changes.goroutines", "goroutine groups, against the baseline", sizeof(struct change_row),
               goroutine_columns},
    .make = make_goroutines,
};
