#include "facts/facts.h"

#include <math.h>

#include "facts/metrics.h"
#include "facts/records.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/compare/peers.h"
#include "facts/tables/tables.h"

const struct schema *const table_registry_schemas[] = {
    &target_table.schema,
    &cpu_table.schema,
    &goroutines_table.schema,
    &heap_table.schema,
    &baseline_table.schema,
    &capture_table.schema,
    &cpu_operations_table.schema,
    &cpu_work_table.schema,
    &cpu_functions_table.schema,
    &cpu_roots_table.schema,
    &waits_table.schema,
    &goroutines_groups_table.schema,
    &goroutines_growth_table.schema,
    &goroutines_leaked_table.schema,
    &heap_sites_table.schema,
    &heap_growth_table.schema,
    &heap_total_table.schema,
    &heap_deltas_table.schema,
    &gauges_table.schema,
    &locks_contention_table.schema,
    &cpu_sites_table.schema,
    &threads_groups_table.schema,
    &wall_sites_table.schema,
    &blocked_sites_table.schema,
    &io_sites_table.schema,
    &allocations_sites_table.schema,
    &exceptions_sites_table.schema,
    &trace_totals_table.schema,
    &trace_waits_table.schema,
    &trace_delays_table.schema,
    &trace_syscalls_table.schema,
    &trace_assists_table.schema,
    &trace_pauses_table.schema,
    &trace_spawns_table.schema,
    &logs_templates_table.schema,
    &crashes_table.schema,
    &requests_table.schema,
    &events_table.schema,
    &host_disks_table.schema,
    &host_filesystems_table.schema,
    &host_processes_table.schema,
    &peers_table.schema,
    &changes_versions_table.schema,
    &changes_cpu_table.schema,
    &changes_goroutines_table.schema,
    &changes_heap_table.schema,
    &changes_logs_table.schema,
    &changes_metrics_table.schema,
    &changes_requests_table.schema,
    NULL,
};

struct facts *facts_new(struct arena *arena, struct pool *pool, const struct bundle_target *target,
                        const struct facts_config *config, const struct facts *sibling) {
    const struct roles *roles = config->roles;
    const struct weights *weights = &config->weights;
    const struct evidence *evidence = target->plausible ? target->plausible : &target->evidence;
    struct facts *facts = arena_one(arena, struct facts);
    *facts = (struct facts){.arena = arena,
                            .pool = pool,
                            .target = target,
                            .evidence = evidence,
                            .roles = roles,
                            .metric_aliases = &config->metric_aliases};
    facts->weights = weights;
    facts->frames = frames_new(arena, pool, roles, weights, sibling ? sibling->frames : NULL, evidence->profiles.items,
                               evidence->profiles.count);
    facts->callgraph = callgraph_new(arena, facts->frames, evidence->profiles.items, evidence->profiles.count);
    facts->attribution = attribution_new(arena, facts->callgraph);
    facts->metrics = metrics_new(facts);
    facts->restart_time = restart_find_time(facts);
    facts->tables = arena_array(arena, struct rows *, COUNT_OF(table_registry_schemas));
    return facts;
}

const struct rows *facts_rows(struct facts *facts, const struct schema *schema) {
    size_t position = 0;
    while (table_registry_schemas[position] != schema)
        position++;
    if (!facts->tables[position]) {
        struct rows *rows = arena_one(facts->arena, struct rows);
        *rows = facts_table(schema)->make(facts);
        facts->tables[position] = rows;
    }
    return facts->tables[position];
}

double facts_number(struct facts *facts, const struct fact_table *table, const char *column) {
    const struct rows *rows = facts_rows(facts, &table->schema);
    if (rows->count == 0)
        return NAN;
    struct value value = schema_cell(schema_find_column(&table->schema, bytes_of(column)), rows->items);
    return value.missing ? NAN : value.number;
}

struct expr_scope table_registry_scope(struct arena *arena) {
    struct expr_scope scope = {.arena = arena, .tables = table_registry_schemas, .row_count = SUMMARY_TABLE_COUNT};
    for (size_t i = 0; i < SUMMARY_TABLE_COUNT; i++)
        scope.rows[i] =
            (struct expr_row){table_registry_schemas[i]->name, table_registry_schemas[i], .needs_prefix = i > 0};
    return scope;
}

static const struct rows *find_table(void *facts, const struct schema *schema) {
    return facts_rows(facts, schema);
}

static struct metric_reading find_metric(void *facts, const struct metric_query *query) {
    return metrics_read(facts, query);
}

static struct value find_quantile(void *facts, const struct metric_query *query, double quantile) {
    return metrics_quantile(facts, query, quantile);
}

static struct value find_records(void *facts, const char *name, const char *path) {
    return records_read(facts, name, path);
}

struct expr_env table_registry_world(struct facts *facts) {
    struct expr_env world = {.arena = facts->arena,
                             .context = facts,
                             .trend_thresholds = &facts->weights->trend,
                             .table = find_table,
                             .metric = find_metric,
                             .quantile = find_quantile,
                             .records = find_records};
    for (size_t i = 0; i < SUMMARY_TABLE_COUNT; i++) {
        void *blank = arena_alloc(facts->arena, 1, table_registry_schemas[i]->row_size);
        schema_clear_row(table_registry_schemas[i], blank);
        const struct rows *rows = facts_rows(facts, table_registry_schemas[i]);
        world.rows[i] = rows->count ? rows->items : blank;
    }
    return world;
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

const char *facts_explain_choice(struct facts *facts, enum attribution_purpose purpose, stack_id stack) {
    if (!facts->explaining)
        return NULL;
    AUTO_BUFFER text = {0};
    attribution_explain(facts->attribution, purpose, stack, &text);
    return text.length ? arena_copy(facts->arena, buffer_bytes(&text)) : NULL;
}
