/* The flat and cumulative CPU time of each function. */
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

struct function_row {
    const char *function, *owner, *file;
    double share, flat_share, cores;
    struct texts stack;
    const struct weighted_stack *typical, *last_seen_in;
};

static int heaviest_first(const void *left, const void *right) {
    const struct function_row *a = left;
    const struct function_row *b = right;
    if (a->share != b->share)
        return COMPARE(b->share, a->share);
    return strcmp(a->function, b->function);
}

static void add_stack(struct facts *facts, const struct weighted_stack *weighted, struct function_row *by_function) {
    struct stack stack = pool_stack(facts->pool, weighted->stack);
    for (size_t depth = 0; depth < stack.depth; depth++) {
        struct function_row *row = &by_function[frames_id_at(facts->frames, stack, depth)];
        if (depth == 0)
            row->flat_share += weighted->weight;
        if (row->last_seen_in == weighted)
            continue; /* a recursive function counts once for each stack */
        row->last_seen_in = weighted;
        row->share += weighted->weight;
        if (stack_set_prefers(facts->frames, weighted, row->typical))
            row->typical = weighted;
    }
}

static struct rows make_functions(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    size_t count = pool_function_count(facts->pool);
    AUTO_FREE struct function_row *by_function = xcalloc(count, sizeof *by_function);
    vec_each(stack, &cpu->stacks)
        add_stack(facts, stack, by_function);
    AUTO_VEC(struct function_row) rows = {0};
    for (function_id id = 1; id < count; id++) {
        struct function_row row = by_function[id];
        if (row.share <= 0)
            continue;
        row.function = facts_function_name(facts, id);
        row.owner = frames_name_part(facts->frames, frames_function(facts->frames, id)->owner);
        row.file = cpu->file;
        row.share /= cpu->total;
        row.flat_share /= cpu->total;
        row.cores = row.share * cpu->cores;
        row.stack = frames_names(facts->frames, row.typical->stack);
        vec_push(&rows, row);
    }
    vec_sort(&rows, heaviest_first);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(function_row, function, TYPE_FUNCTION, "the function"),
    COLUMN(function_row, owner, TYPE_FUNCTION, "its type, or else its package"),
    COLUMN(function_row, share, TYPE_SHARE, "its share of CPU, with all that it calls"),
    COLUMN(function_row, flat_share, TYPE_SHARE, "its share of CPU by itself"),
    COLUMN(function_row, cores, TYPE_NUMBER, "the cores that it uses, with all that it calls"),
    COLUMN(function_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(function_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_functions_table = {
    .schema = {"cpu.functions", "every function that uses CPU, most first", sizeof(struct function_row), columns},
    .make = make_functions,
    .from_profiles = true,
};
