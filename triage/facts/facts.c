#include "facts/facts.h"

#include <math.h>

#include "base/timestamp.h"
#include "facts/metrics.h"
#include "facts/restart.h"

struct cached_table {
    const struct schema *schema;
    struct rows rows;
    struct cached_table *next;
};

struct facts *facts_new(struct arena *arena, struct pool *pool, const struct bundle_target *target,
                        const struct facts_config *config, const struct facts *sibling) {
    const struct evidence *evidence = target->plausible ? target->plausible : &target->evidence;
    struct facts *facts = arena_one(arena, struct facts);
    *facts = (struct facts){
        .arena = arena,
        .pool = pool,
        .target = target,
        .evidence = evidence,
        .config = config,
        .weights = &config->weights,
    };
    const struct frames *sibling_frames = sibling ? sibling->frames : NULL;
    facts->frames = frames_new(arena, pool, config->roles, facts->weights, sibling_frames, evidence->profiles.items,
                               evidence->profiles.count);
    facts->callgraph = callgraph_new(arena, facts->frames, evidence->profiles.items, evidence->profiles.count);
    facts->stack_set = stack_set_new(arena, facts->callgraph);
    facts->attribution = attribution_new(arena, facts->stack_set);
    facts->metrics = metrics_new(facts);
    facts->restart_time = restart_find_time(facts);
    return facts;
}

const struct rows *facts_rows(struct facts *facts, const struct schema *schema) {
    for (const struct cached_table *cached = facts->tables; cached; cached = cached->next)
        if (cached->schema == schema)
            return &cached->rows;
    struct rows rows = facts_table(schema)->make(facts); /* this may add other tables to the list */
    struct cached_table *cached = arena_one(facts->arena, struct cached_table);
    *cached = (struct cached_table){schema, rows, facts->tables};
    facts->tables = cached;
    return &cached->rows;
}

struct value facts_cell(const struct schema *schema, const void *row, const char *column) {
    const struct schema_column *found = schema_find_column(schema, bytes_of(column));
    if (!found)
        return (struct value){.missing = column};
    struct value value = schema_cell(found, row);
    if (value.missing)
        return (struct value){.missing = value.missing};
    return value;
}

double facts_number(struct facts *facts, const struct fact_table *table, const char *column) {
    const struct rows *rows = facts_rows(facts, &table->schema);
    if (rows->count == 0)
        return NAN;
    struct value value = facts_cell(&table->schema, rows->items, column);
    return value.missing ? NAN : value.number;
}

struct rows facts_missing(struct facts *facts, const char *format, ...) {
    AUTO_FREE char *reason = FORMAT_VARARGS(format);
    return (struct rows){.missing = arena_copy(facts->arena, bytes_of(reason))};
}

struct rows facts_absent(struct facts *facts, const char *capture, const char *what) {
    vec_each(absence, &facts->target->absent)
        if (strcmp(absence->capture, capture) == 0)
            return facts_missing(facts, "no %s: %s", what, absence->reason);
    return facts_missing(facts, "no %s", what);
}

const char *facts_function_name(const struct facts *facts, function_id function) {
    return function ? pool_function(facts->pool, function) : NULL;
}

const char *facts_clock_time(struct facts *facts, int64_t time) {
    if (time == 0)
        return NULL;
    return arena_copy(facts->arena, bytes_of(timestamp_format(time, TIMESTAMP_CLOCK).text));
}

const char *facts_explain_choice(struct facts *facts, enum attribution_purpose purpose, stack_id stack) {
    if (!facts->explaining)
        return NULL;
    AUTO_BUFFER text = {0};
    attribution_explain(facts->attribution, purpose, stack, &text);
    if (text.length == 0)
        return NULL;
    return arena_copy(facts->arena, buffer_bytes(&text));
}
