/* CPU by the handler, job or loop that a person would name. */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/stacks/blame.h"
#include "facts/stacks/operations.h"
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 50, MOST_CALLERS = 3 };

struct operation_row {
    const char *function, *root, *inner, *beside, *work, *peak_time, *file;
    bool request, chosen;
    double time, share, useful_share, cores, inner_share, work_part, cut_part;
    double peak_cores, peak_share, median_cores, hot_windows, first_cores, first_share, later_cores;
    struct numbers window_cores;
    struct texts stack, callers;
};

static bool passes_through(struct code *code, stack_id stack, function_id function) {
    const struct trail *trail = code_trail(code, stack);
    for (size_t i = 0; i < trail->count; i++)
        if (trail->steps[i].function == function)
            return true;
    return false;
}

static struct texts callers_of(struct facts *facts, stack_id stack, function_id function) {
    const struct trail *trail = code_trail(facts->code, stack);
    size_t at = 0;
    while (at < trail->count && trail->steps[at].function != function)
        at++;
    const char **names = arena_array(facts->arena, const char *, MOST_CALLERS);
    size_t count = 0;
    while (at < trail->count && at-- > 0 && count < MOST_CALLERS)
        if (!code_function(facts->code, trail->steps[at].function)->closure)
            names[count++] = facts_name(facts, trail->steps[at].function);
    return (struct texts){count ? names : NULL, count};
}

static void describe_stacks(struct facts *facts, const struct cpu_row *cpu, const struct history_group *group,
                            const struct operation *operation, struct operation_row *row) {
    AUTO(interner) names = interner_new();
    AUTO_VEC(double) by_work = {0};
    const struct weighted *typical = NULL;
    double requests = 0;
    double cut = 0;
    double most_work = 0;
    function_id frame = 0;
    for (size_t i = 0; i < group->count; i++) {
        const struct weighted *stack = &cpu->stacks.items[group->members[i]];
        const struct trail *trail = code_trail(facts->code, stack->stack);
        requests += blame_is_request(facts->graph, trail) ? stack->weight : 0;
        cut += trail->cut ? stack->weight : 0;
        if ((!operation->inner || passes_through(facts->code, stack->stack, operation->inner)) &&
            blame_prefers(facts->code, stack, typical))
            typical = stack;
        const char *work = cpu_work_of(facts->code, stack->stack, &frame);
        double weight = work ? *vec_at(&by_work, interner_add(names, bytes_of(work))) += stack->weight : 0;
        if (weight > most_work || (work && row->work && weight == most_work && strcmp(work, row->work) < 0)) {
            most_work = weight;
            row->work = work;
        }
    }
    row->request = requests > (operation->weight - cut) / 2;
    row->cut_part = cut / operation->weight;
    row->work_part = most_work / operation->weight;
    row->stack = blame_names(facts->arena, facts->pool, typical ? typical->stack : 0);
    row->callers = callers_of(facts, typical ? typical->stack : 0, operation->function);
}

static void describe_windows(struct facts *facts, const struct cpu_row *cpu, const struct history_group *group,
                             struct operation_row *row) {
    double *cores = arena_array(facts->arena, double, group->sums.count);
    size_t peak = 0;
    for (size_t at = 0; at < group->sums.count; at++) {
        cores[at] =
            group->sums.items[at] * cpu->seconds_per_unit / timestamp_seconds(cpu->history.profiles[at]->duration);
        if (!isfinite(cores[at]))
            return;
        peak = cores[at] > cores[peak] ? at : peak;
    }
    const struct profile *profile = cpu->history.profiles[peak];
    row->window_cores = (struct numbers){cores, group->sums.count};
    row->peak_cores = cores[peak];
    row->peak_share = group->sums.items[peak] / (double)profile_total(profile, profile->default_type);
    row->peak_time = arena_copy(facts->arena, bytes_of(timestamp_format(profile->time, TIMESTAMP_CLOCK).text));
    row->median_cores = trend_median(row->window_cores);
    const struct profile *first = cpu->history.profiles[0];
    row->first_cores = cores[0];
    row->first_share = group->sums.items[0] / (double)profile_total(first, first->default_type);
    row->later_cores = trend_median((struct numbers){cores + 1, group->sums.count - 1});
    row->hot_windows = 0;
    for (size_t at = 0; at < group->sums.count; at++)
        row->hot_windows += cores[at] >= cores[peak] / 3;
}

static struct rows make_operations(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    struct operations operations = operations_find(facts->arena, facts->graph, &cpu->stacks);
    AUTO_FREE uint64_t *keys = xcalloc(cpu->stacks.count, sizeof *keys);
    for (size_t i = 0; i < cpu->stacks.count; i++)
        keys[i] = MIN(operations.of_stack[i], MOST_ROWS);
    size_t count = 0;
    const struct history_group *groups = history_groups(facts, &cpu->history, keys, &count);

    struct operation_row *rows = arena_array(facts->arena, struct operation_row, MOST_ROWS);
    for (const struct history_group *group = groups; group < groups + count; group++) {
        if (group->key == MOST_ROWS)
            continue;
        const struct operation *operation = &operations.items[group->key];
        struct operation_row *row = &rows[group->key];
        schema_clear_row(&cpu_operations_table.schema, row);
        row->function = facts_name(facts, operation->function);
        row->root = facts_name(facts, operation->root);
        row->inner = facts_name(facts, operation->inner);
        row->beside = facts_name(facts, operation->beside);
        row->file = cpu->file;
        row->chosen = operation->chosen;
        row->time = operation->weight * cpu->seconds_per_unit;
        row->share = operation->weight / cpu->total;
        row->useful_share = fmin(1, row->share / (1 - cpu->gc_share - cpu->own_share));
        row->cores = row->share * cpu->cores;
        row->inner_share = operation->inner ? operation->inner_weight / cpu->total : NAN;
        describe_stacks(facts, cpu, group, operation, row);
        describe_windows(facts, cpu, group, row);
    }
    return (struct rows){rows, MIN(operations.count, MOST_ROWS), NULL};
}

static const struct schema_column columns[] = {
    COLUMN(operation_row, function, TYPE_FUNCTION, "the handler, job or loop"),
    COLUMN(operation_row, request, TYPE_BOOLEAN, "whether it serves requests"),
    COLUMN(operation_row, chosen, TYPE_BOOLEAN, "whether a router or a scheduler chose it among others"),
    COLUMN(operation_row, root, TYPE_FUNCTION, "where its goroutines start"),
    COLUMN(operation_row, beside, TYPE_FUNCTION, "the handler next to which it runs, where it is none itself"),
    COLUMN(operation_row, time, TYPE_SECONDS, "its CPU time"),
    COLUMN(operation_row, share, TYPE_SHARE, "its share of CPU"),
    COLUMN(operation_row, useful_share, TYPE_SHARE, "its share of the CPU that is not the GC's or the capture's"),
    COLUMN(operation_row, cores, TYPE_NUMBER, "how many cores it uses, for which a profile needs a duration"),
    COLUMN(operation_row, inner, TYPE_FUNCTION, "the deepest application function that has most of its time"),
    COLUMN(operation_row, inner_share, TYPE_SHARE, "that function's share of CPU, under this operation"),
    COLUMN(operation_row, work, TYPE_TEXT, "what most of its time in libraries goes to"),
    COLUMN(operation_row, work_part, TYPE_SHARE, "that work's part of its time"),
    COLUMN(operation_row, window_cores, TYPE_NUMBERS, "its cores in each CPU profile"),
    COLUMN(operation_row, median_cores, TYPE_NUMBER, "its cores in the median profile"),
    COLUMN(operation_row, peak_cores, TYPE_NUMBER, "its cores in its busiest profile"),
    COLUMN(operation_row, peak_share, TYPE_SHARE, "its share of that profile"),
    COLUMN(operation_row, peak_time, TYPE_TEXT, "when that profile started, in UTC"),
    COLUMN(operation_row, first_cores, TYPE_NUMBER, "its cores in the first profile, which follows a watch's trigger"),
    COLUMN(operation_row, first_share, TYPE_SHARE, "its share of that profile"),
    COLUMN(operation_row, later_cores, TYPE_NUMBER, "its cores in the median of the later profiles"),
    COLUMN(operation_row, hot_windows, TYPE_NUMBER, "in how many profiles it has a third of its peak or more"),
    COLUMN(operation_row, cut_part, TYPE_SHARE, "the part of its time whose stacks have lost their outer frames"),
    COLUMN(operation_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(operation_row, callers, TYPE_STACK, "its three nearest callers on that stack that are the application's"),
    COLUMN(operation_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_operations_table = {
    {"cpu.operations", "CPU by handler, job or loop, most first", sizeof(struct operation_row), columns},
    make_operations,
    true};
