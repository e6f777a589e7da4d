/* CPU time by the kind of work, by the function that requests that work, and by the root of the goroutine or thread. */
#include <math.h>

#include "base/interner.h"
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

struct work_row {
    struct cpu_site cpu;
    double outside_share, outside_cores;
};

static struct rows make_work(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    AUTO_FREE struct site_group_key *keys = xcalloc(cpu->stacks.count, sizeof *keys);
    for (size_t i = 0; i < cpu->stacks.count; i++) {
        keys[i].detail = frames_stack_work(facts->frames, cpu->stacks.items[i].stack, &keys[i].function);
        keys[i].skip = !keys[i].detail;
    }
    struct site_query query = {.keys = keys, .purpose = PURPOSE_ALLOCATION, .schema = &cpu_work_table.schema};
    struct sites sites = cpu_sites_find(facts, cpu, query);
    for (size_t i = 0; i < sites.count; i++) {
        struct work_row *row = sites_row(sites, i);
        row->outside_share = 0;
        for (size_t member = 0; member < row->cpu.site.member_count; member++) {
            struct weighted_stack stack = cpu->stacks.items[row->cpu.site.members[member]];
            const struct app_stack *app = frames_app_stack(facts->frames, stack.stack);
            bool native = frames_function(facts->frames, row->cpu.site.function)->language == LANGUAGE_NATIVE;
            if (app->count == 0 && (app->root || !native))
                row->outside_share += stack.weight / cpu->total;
        }
        row->outside_cores = row->outside_share * cpu->cores;
    }
    return sites_rows(sites);
}

struct work_site_row {
    struct cpu_site cpu;
    const char *inner_work;
};

static const char *innermost_work(struct facts *facts, stack_id id) {
    struct stack stack = pool_stack(facts->pool, id);
    const char *work = NULL;
    for (size_t depth = 0; !work && depth < stack.depth; depth++)
        work = function_table_work(facts->frames->functions, frames_id_at(facts->frames, stack, depth));
    return work;
}

static struct rows make_sites(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    AUTO(interner) groups = interner_new();
    AUTO_FREE struct site_group_key *keys = xcalloc(cpu->stacks.count, sizeof *keys);
    for (size_t i = 0; i < cpu->stacks.count; i++) {
        stack_id stack = cpu->stacks.items[i].stack;
        keys[i].detail = frames_stack_work(facts->frames, stack, &keys[i].function);
        keys[i].function = frames_site(facts->frames, stack);
        keys[i].skip = !keys[i].detail || frames_app_stack(facts->frames, stack)->count == 0;
        uintptr_t group[] = {keys[i].function, keys[i].skip ? 0 : (uintptr_t)innermost_work(facts, stack)};
        keys[i].group = interner_add(groups, KEY_OF(group));
    }
    struct site_query query = {.keys = keys, .purpose = PURPOSE_ALLOCATION, .schema = &cpu_sites_table.schema};
    struct sites sites = cpu_sites_find(facts, cpu, query);
    for (size_t i = 0; i < sites.count; i++) {
        struct work_site_row *row = sites_row(sites, i);
        sites_find_culprit(row);
        row->inner_work = innermost_work(facts, row->cpu.site.culprit.typical);
    }
    return sites_rows(sites);
}

struct root_row {
    struct cpu_site cpu;
    double threads;
};

static struct rows make_roots(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    AUTO_FREE struct site_group_key *keys = xcalloc(cpu->stacks.count, sizeof *keys);
    for (size_t i = 0; i < cpu->stacks.count; i++) {
        function_id root = frames_app_stack(facts->frames, cpu->stacks.items[i].stack)->root;
        keys[i] = (struct site_group_key){.group = root, .function = root, .skip = !root};
    }
    struct site_query query = {.keys = keys, .purpose = PURPOSE_OPERATION, .schema = &cpu_roots_table.schema};
    struct sites sites = cpu_sites_find(facts, cpu, query);
    for (size_t i = 0; i < sites.count; i++) {
        struct root_row *row = sites_row(sites, i);
        uint32_t threads = callgraph_node(facts->callgraph, row->cpu.site.function)->threads;
        row->threads = threads ? (double)threads : NAN;
    }
    return sites_rows(sites);
}

static const struct schema_column work_columns[] = {
    SITE_COLUMN("name", detail, TYPE_TEXT, "the kind of work, as `frames.work` names it"),
    SITE_COLUMN("function", name, TYPE_FUNCTION, "the library function through which most of it is reached"),
    CULPRIT_COLUMN("caller", function, TYPE_FUNCTION, "the function to blame for it"),
    CULPRIT_COLUMN("coverage", coverage, TYPE_SHARE, "the part of it that is under `caller`"),
    SITE_COLUMNS,
    CPU_SITE_COLUMNS,
    COLUMN(work_row, outside_share, TYPE_SHARE, "the share of CPU that it takes under no application function"),
    COLUMN(work_row, outside_cores, TYPE_NUMBER, "the same in cores"),
    {0},
};

static const struct schema_column site_columns[] = {
    SITE_COLUMN("function", name, TYPE_FUNCTION, "the application's innermost function"),
    SITE_COLUMN("work", detail, TYPE_TEXT, "the kind of work that it asks for, as `frames.work` names it"),
    COLUMN(work_site_row, inner_work, TYPE_TEXT, "the kind of work that this comes down to"),
    SITE_COLUMNS,
    CPU_SITE_COLUMNS,
    {0},
};

static const struct schema_column root_columns[] = {
    SITE_COLUMN("root", name, TYPE_FUNCTION, "where the goroutines or threads start"),
    CULPRIT_COLUMN("function", inner, TYPE_FUNCTION, "the deepest application function with most of their time"),
    COLUMN(root_row, threads, TYPE_NUMBER, "the most that start there in one snapshot"),
    SITE_COLUMN("request", is_request, TYPE_BOOLEAN, "whether they serve requests"),
    CULPRIT_COLUMN("stack", stack, TYPE_STACK, "their typical stack"),
    SITE_COLUMN("file", file, TYPE_TEXT, "the CPU profile's file"),
    CPU_SITE_COLUMNS,
    {0},
};

const struct fact_table cpu_work_table = {
    .schema = {"cpu.work", "what the CPU time goes to, most first", sizeof(struct work_row), work_columns},
    .make = make_work,
    .from_profiles = true,
};
const struct fact_table cpu_sites_table = {
    .schema = {"cpu.sites", "CPU in libraries, by who asks for what, most first", sizeof(struct work_site_row),
               site_columns},
    .make = make_sites,
    .from_profiles = true,
};
const struct fact_table cpu_roots_table = {
    .schema = {"cpu.roots", "CPU by where its goroutines or threads start, most first", sizeof(struct root_row),
               root_columns},
    .make = make_roots,
    .from_profiles = true,
};
