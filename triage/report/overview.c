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
    const void *row;
};

static struct value cell(struct fact_row at, const char *column) {
    return schema_cell(schema_find_column(at.schema, bytes_of(column)), at.row);
}

static double number(struct fact_row at, const char *column) {
    struct value value = cell(at, column);
    return value.missing ? NAN : value.number;
}

static bool holds(struct fact_row at, const char *column) {
    return number(at, column) > 0;
}

static const char *text(struct fact_row at, const char *column) {
    struct value value = cell(at, column);
    return value.missing ? NULL : value.text;
}

/* A request that waits, or a wait that should be brief. Threads that wait for work are left out. */
static bool is_delay(struct fact_row at) {
    const char *wait = text(at, "wait");
    if (!wait || strcmp(wait, "running") == 0 || holds(at, "idle") || holds(at, "echo"))
        return false;
    return holds(at, "request") || holds(at, "brief");
}

static int largest_site_first(const void *left, const void *right) {
    const struct overview_site *a = left;
    const struct overview_site *b = right;
    int order = COMPARE(fmax(b->amount, 0), fmax(a->amount, 0));
    if (!order)
        order = COMPARE(b->share, a->share);
    if (!order)
        order = strcmp(a->target, b->target);
    return order ? order : strcmp(a->function, b->function);
}

/* The row's operation, if that is a caller of its function. */
static const char *operation_above(struct fact_row at) {
    const char *function = text(at, "function");
    const char *operation = text(at, "operation");
    if (!function || !operation || strcmp(function, operation) == 0)
        return NULL;
    struct texts stack = cell(at, "stack").texts;
    bool is_above = false;
    for (size_t i = 0; i < stack.count; i++) {
        if (is_above && strcmp(stack.items[i], operation) == 0)
            return operation;
        is_above |= strcmp(stack.items[i], function) == 0;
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

/* Groups that a table tells apart may read the same here. */
static bool merge_into(overview_sites *sites, size_t first, const struct overview_site *site) {
    for (size_t i = first; i < sites->count; i++) {
        struct overview_site *held = &sites->items[i];
        if (same_text(held->function, site->function) && same_text(held->operation, site->operation) &&
            same_text(held->wait, site->wait)) {
            held->amount += site->amount;
            held->share += site->share;
            return true;
        }
    }
    return false;
}

static void add_sites(overview_sites *sites, struct facts *facts, const struct fact_table *table, const char *amount) {
    const struct rows *rows = facts_rows(facts, &table->schema);
    AUTO_FREE overview_sites found = {0};
    for (size_t i = 0; i < rows->count; i++) {
        struct fact_row at = {&table->schema, schema_row(rows, &table->schema, i)};
        struct overview_site site = {.target = facts->target->name,
                                     .function = text(at, "function"),
                                     .wait = table == &waits_table ? text(at, "wait") : NULL,
                                     .amount = number(at, amount),
                                     .share = number(at, "share")};
        if (!site.function || !(site.share > 0) || (table == &waits_table && !is_delay(at)))
            continue;
        site.operation = operation_above(at);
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

static void add_processes(struct overview *glance, struct facts *facts) {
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

    /* The totals of a capture of one process and its children are known, and say more than CPU by program. */
    AUTO_FREE program_shares programs = {0};
    if (isnan(process.pid))
        programs = program_shares_find(facts, PROFILE_CPU, NULL);
    for (size_t i = 0; i < MIN(programs.count, MAX_PROGRAMS); i++) {
        const struct program_share *program = &programs.items[i];
        vec_push(&glance->processes, (struct overview_process){.target = target->name,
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
        vec_push(&glance->processes, process);
}

static int busiest_first(const void *left, const void *right) {
    const struct overview_process *a = left;
    const struct overview_process *b = right;
    int order = COMPARE(fmax(b->cores, 0), fmax(a->cores, 0));
    if (!order)
        order = strcmp(a->target, b->target);
    return order ? order : strcmp(a->name, b->name);
}

struct overview *overview_new(const struct diagnosis *diagnosis) {
    struct overview *glance = xcalloc(1, sizeof *glance);
    glance->diagnosis = diagnosis;
    for (size_t i = 0; i < diagnosis->bundle->targets.count; i++) {
        struct facts *facts = diagnosis->facts[i];
        requests_view_add(&glance->requests, facts);
        add_sites(&glance->cpu, facts, &cpu_operations_table, "cores");
        add_sites(&glance->memory, facts, &heap_sites_table, "last");
        add_sites(&glance->waits, facts, &waits_table, "last");
        add_processes(glance, facts);
        timeline_add(&glance->timeline, facts);
    }
    requests_view_sort(&glance->requests);
    timeline_sort(&glance->timeline);
    vec_sort(&glance->cpu, largest_site_first);
    vec_sort(&glance->memory, largest_site_first);
    vec_sort(&glance->waits, largest_site_first);
    vec_sort(&glance->processes, busiest_first);
    return glance;
}

void overview_free(struct overview *glance) {
    if (!glance)
        return;
    vec_free(&glance->requests);
    vec_free(&glance->cpu);
    vec_free(&glance->memory);
    vec_free(&glance->waits);
    vec_free(&glance->processes);
    vec_free(&glance->timeline);
    free(glance);
}
