#include "report/overview.h"

#include <math.h>

#include "facts/metrics.h"
#include "facts/program_shares.h"
#include "facts/records.h"
#include "facts/tables/tables.h"

enum { MAX_SITES_PER_TARGET = 3, MAX_PROGRAMS = 10 };

/* One row of a fact table. */
struct fact_row {
    const struct schema *schema;
    const void *data;
};

static struct value cell(struct fact_row row, const char *column) {
    return schema_cell(schema_find_column(row.schema, bytes_of(column)), row.data);
}

static double number(struct fact_row row, const char *column) {
    struct value value = cell(row, column);
    return value.missing ? NAN : value.number;
}

static bool is_true(struct fact_row row, const char *column) {
    return number(row, column) > 0;
}

static const char *text(struct fact_row row, const char *column) {
    struct value value = cell(row, column);
    return value.missing ? NULL : value.text;
}

/* Whether the row is a request that waits, or a wait that should be brief. Idle threads are neither. */
static bool is_delay(struct fact_row row) {
    const char *wait = text(row, "wait");
    if (!wait || strcmp(wait, "running") == 0 || is_true(row, "idle") || is_true(row, "echo"))
        return false;
    return is_true(row, "request") || is_true(row, "brief");
}

static int largest_site_first(const void *left, const void *right) {
    const struct overview_site *a = left;
    const struct overview_site *b = right;
    int order = COMPARE(fmax(b->amount, 0), fmax(a->amount, 0));
    if (!order)
        order = COMPARE(b->share, a->share);
    if (!order)
        order = strcmp(a->target, b->target);
    if (order)
        return order;
    return strcmp(a->function, b->function);
}

/* Returns the row's operation if that is a caller of its function, and else NULL. */
static const char *operation_above(struct fact_row row) {
    const char *function = text(row, "function");
    const char *operation = text(row, "operation");
    if (!function || !operation || strcmp(function, operation) == 0)
        return NULL;
    struct texts stack = cell(row, "stack").texts;
    bool is_above = false;
    for (size_t i = 0; i < stack.count; i++) {
        if (is_above && strcmp(stack.items[i], operation) == 0)
            return operation;
        if (strcmp(stack.items[i], function) == 0)
            is_above = true;
    }
    return NULL;
}

static void add_gc(overview_sites *sites, struct facts *facts) {
    double share = facts_number(facts, &cpu_table, "gc_share");
    if (share > 0)
        vec_push(sites, (struct overview_site){.target = facts->target->name,
                                               .function = "garbage collection",
                                               .amount = share * facts_number(facts, &cpu_table, "cores"),
                                               .share = share});
}

static bool same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

/* Two rows of a table can give the same site. Returns true if `site` was added to one from index `first` on. */
static bool merge_into(overview_sites *sites, size_t first, const struct overview_site *site) {
    for (size_t i = first; i < sites->count; i++) {
        struct overview_site *existing = &sites->items[i];
        if (same_text(existing->function, site->function) && same_text(existing->operation, site->operation) &&
            same_text(existing->wait, site->wait)) {
            existing->amount += site->amount;
            existing->share += site->share;
            return true;
        }
    }
    return false;
}

static void add_sites(overview_sites *sites, struct facts *facts, const struct fact_table *table, const char *amount) {
    const struct rows *rows = facts_rows(facts, &table->schema);
    AUTO_FREE overview_sites found = {0};
    for (size_t i = 0; i < rows->count; i++) {
        struct fact_row row = {&table->schema, schema_row(rows, &table->schema, i)};
        struct overview_site site = {.target = facts->target->name,
                                     .function = text(row, "function"),
                                     .wait = table == &waits_table ? text(row, "wait") : NULL,
                                     .amount = number(row, amount),
                                     .share = number(row, "share")};
        if (!site.function || !(site.share > 0) || (table == &waits_table && !is_delay(row)))
            continue;
        site.operation = operation_above(row);
        vec_push(&found, site);
    }
    if (table == &cpu_operations_table)
        add_gc(&found, facts);
    vec_sort(&found, largest_site_first);
    size_t first = sites->count;
    vec_each(site, &found)
        if (!merge_into(sites, first, site) && sites->count - first < MAX_SITES_PER_TARGET)
            vec_push(sites, *site);
}

static double last_reading(struct facts *facts, const char *metric) {
    struct numbers values = metrics_read_name(facts, metric).values;
    return values.count ? values.items[values.count - 1] : NAN;
}

static double pid_of(struct facts *facts) {
    double pid = NAN;
    vec_each(record, &facts->evidence->records)
        if (records_match(facts, record, "system") && json_at(record->document, "process.pid"))
            pid = json_number(record->document, "process.pid");
    return pid;
}

static void add_processes(struct overview *overview, struct facts *facts) {
    const struct bundle_target *target = facts->target;
    struct overview_process process = {.target = target->name,
                                       .name = target->name,
                                       .role = target->group,
                                       .pid = pid_of(facts),
                                       .process_count = 1,
                                       .cores = facts_number(facts, &cpu_table, "cores"),
                                       .rss = last_reading(facts, "rss"),
                                       .heap = facts_number(facts, &heap_table, "last"),
                                       .goroutines = NAN,
                                       .threads = NAN};
    if (facts_number(facts, &target_table, "native") > 0)
        process.threads = last_reading(facts, "threads");
    else
        process.goroutines = facts_number(facts, &goroutines_table, "total");

    /* Only a host-wide capture is split by program. For one process and its children, the totals say more. */
    AUTO_FREE program_shares programs = {0};
    if (isnan(process.pid))
        programs = program_shares_find(facts, PROFILE_CPU, NULL);
    for (size_t i = 0; i < MIN(programs.count, MAX_PROGRAMS); i++) {
        const struct program_share *program = &programs.items[i];
        vec_push(&overview->processes, (struct overview_process){.target = target->name,
                                                                 .name = program->name,
                                                                 .pid = program->pid ? (double)program->pid : NAN,
                                                                 .process_count = (double)program->process_count,
                                                                 .cores = process.cores * program->share,
                                                                 .rss = NAN,
                                                                 .heap = NAN,
                                                                 .goroutines = NAN,
                                                                 .threads = NAN});
    }
    bool has_figure = !isnan(process.cores) || !isnan(process.rss) || !isnan(process.heap) ||
                      !isnan(process.goroutines) || !isnan(process.threads);
    if (programs.count == 0 && has_figure)
        vec_push(&overview->processes, process);
}

static int busiest_first(const void *left, const void *right) {
    const struct overview_process *a = left;
    const struct overview_process *b = right;
    int order = COMPARE(fmax(b->cores, 0), fmax(a->cores, 0));
    if (!order)
        order = strcmp(a->target, b->target);
    if (order)
        return order;
    return strcmp(a->name, b->name);
}

struct overview *overview_new(const struct diagnosis *diagnosis) {
    struct overview *overview = xcalloc(1, sizeof *overview);
    overview->diagnosis = diagnosis;
    for (size_t i = 0; i < diagnosis->bundle->targets.count; i++) {
        struct facts *facts = diagnosis->facts[i];
        requests_view_add(&overview->requests, facts);
        add_sites(&overview->cpu, facts, &cpu_operations_table, "cores");
        add_sites(&overview->memory, facts, &heap_sites_table, "last");
        add_sites(&overview->waits, facts, &waits_table, "last");
        add_processes(overview, facts);
        timeline_add(&overview->timeline, facts);
    }
    requests_view_sort(&overview->requests);
    timeline_sort(&overview->timeline);
    vec_sort(&overview->cpu, largest_site_first);
    vec_sort(&overview->memory, largest_site_first);
    vec_sort(&overview->waits, largest_site_first);
    vec_sort(&overview->processes, busiest_first);
    return overview;
}

void overview_free(struct overview *overview) {
    if (!overview)
        return;
    vec_free(&overview->requests);
    vec_free(&overview->cpu);
    vec_free(&overview->memory);
    vec_free(&overview->waits);
    vec_free(&overview->processes);
    vec_free(&overview->timeline);
    free(overview);
}
