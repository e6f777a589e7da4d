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

/* A column that the table lacks is missing. */
static struct value cell(struct table_row source, const char *name) {
    const struct schema_column *column = schema_find_column(source.schema, bytes_of(name));
    struct value value = column ? schema_cell(column, source.row) : (struct value){.missing = ""};
    return value.missing ? (struct value){.missing = value.missing} : value;
}

/* Those who wait for one type's locks are one group, wherever most of them happen to stand. */
static void add_key(struct buffer *key, struct regex *identity, struct table_row source) {
    bool lock = cell(source, "lock").number != 0;
    const char *place = cell(source, lock ? "owner" : "site").text;
    const char *wait = lock ? "lock" : cell(source, "wait").text;
    function_name_add_stable(key, identity, place ? place : "");
    buffer_printf(key, "\n%s", wait ? wait : "");
}

/* The heap is sampled, and says how finely. Goroutines are counted, and come and go at random. */
static void add_estimate(struct estimate *estimate, struct table_row source, const char *readings) {
    double last = cell(source, "last").number;
    double both_ends = fabs(cell(source, "first").number) + fabs(last);
    struct value error = cell(source, "error");
    double grain = error.missing || both_ends == 0 ? 1 : pow(error.number, 2) / both_ends;
    estimate->level += last;
    estimate->slope += cell(source, "rate").number;
    estimate->variance +=
        fabs(last) * grain + changes_residual_variance(cell(source, readings).numbers, cell(source, "median").number,
                                                       cell(source, "growth").number);
}

static struct rows compare(struct facts *facts, const struct schema *schema, const char *readings) {
    const char *lack = changes_missing_reason(facts, schema);
    if (lack)
        return (struct rows){.missing = lack};
    struct regex *identity = function_name_unstable_parts(facts->arena);
    struct changes changes = {0};
    /* The present run goes first, so that its largest row describes the others. */
    for (enum compared_run run = RUN_COUNT; run-- > 0;) {
        const struct rows *rows = facts_rows(changes_facts_of(facts, run), schema);
        for (size_t i = 0; i < rows->count; i++) {
            struct table_row source = {schema, schema_row(rows, schema, i)};
            AUTO_BUFFER key = {0};
            add_key(&key, identity, source);
            struct change_row *row = vec_at(&changes.rows, changes_find(&changes, buffer_bytes(&key)));
            if (!row->name)
                *row = (struct change_row){
                    .name = cell(source, cell(source, "function").missing ? "site" : "function").text,
                    .detail = cell(source, "wait").text,
                    .file = run == RUN_AFTER ? cell(source, "file").text : NULL,
                    .own = cell(source, "own").number != 0,
                    .stack = cell(source, "stack").texts};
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
    {"changes.heap", "heap sites, against the baseline", sizeof(struct change_row), heap_columns}, make_heap, false};
const struct fact_table changes_goroutines_table = {
    {"changes.goroutines", "goroutine groups, against the baseline", sizeof(struct change_row), goroutine_columns},
    make_goroutines,
    false};
