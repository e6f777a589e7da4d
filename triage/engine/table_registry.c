#include "engine/table_registry.h"

#include "facts/metrics.h"
#include "facts/records.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/compare/peers.h"
#include "facts/tables/events/events.h"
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
    struct expr_env env = {.arena = facts->arena,
                           .context = facts,
                           .trend_thresholds = &facts->weights->trend,
                           .table = find_table,
                           .metric = find_metric,
                           .quantile = find_quantile,
                           .records = find_records};
    for (size_t i = 0; i < SUMMARY_TABLE_COUNT; i++) {
        const struct schema *schema = table_registry_schemas[i];
        const struct rows *rows = facts_rows(facts, schema);
        if (rows->count) {
            env.rows[i] = rows->items;
        } else {
            void *missing_values = arena_alloc(facts->arena, 1, schema->row_size);
            schema_clear_row(schema, missing_values);
            env.rows[i] = missing_values;
        }
    }
    return env;
}
