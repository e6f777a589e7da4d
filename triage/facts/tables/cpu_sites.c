/* CPU in libraries and the kernel, by the own function that asks for it. */
#include "base/interner.h"
#include "facts/stacks/blame.h"
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 50 };

struct site_row {
    const char *function, *work, *inner_work, *file;
    double share, cores;
    struct texts stack;
    const struct weighted *typical;
};

static const char *innermost_work(struct code *code, stack_id id) {
    struct stack stack = pool_stack(code_pool(code), id);
    const char *work = NULL;
    for (size_t i = 0; !work && i < stack.depth; i++)
        work = code_work(code, code_frame_function(code, stack, i));
    return work;
}

static int heaviest_first(const void *left, const void *right) {
    const struct site_row *a = left;
    const struct site_row *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->function, b->function);
}

static struct rows make_sites(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct site_row) rows = {0};
    function_id frame = 0;
    vec_each(stack, &cpu->stacks) {
        const struct trail *trail = code_trail(facts->code, stack->stack);
        const char *work = cpu_work_of(facts->code, stack->stack, &frame);
        if (!work || !trail->count)
            continue;
        const char *key[] = {facts_name(facts, trail->steps[trail->count - 1].function), work,
                             innermost_work(facts->code, stack->stack)};
        struct site_row *row = vec_at(&rows, interner_add(keys, KEY_OF(key)));
        if (!row->function)
            *row = (struct site_row){.function = key[0], .work = key[1], .inner_work = key[2], .file = cpu->file};
        row->share += stack->weight / cpu->total;
        row->typical = blame_prefers(facts->code, stack, row->typical) ? stack : row->typical;
    }
    vec_sort(&rows, heaviest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    vec_each(row, &rows) {
        row->cores = row->share * cpu->cores;
        row->stack = blame_names(facts->arena, facts->pool, row->typical->stack);
    }
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column columns[] = {
    COLUMN(site_row, function, TYPE_FUNCTION, "the application's innermost function"),
    COLUMN(site_row, work, TYPE_TEXT, "the kind of work that it asks for, as `frames.work` names it"),
    COLUMN(site_row, inner_work, TYPE_TEXT, "the kind of work that this comes down to"),
    COLUMN(site_row, share, TYPE_SHARE, "its share of CPU"),
    COLUMN(site_row, cores, TYPE_NUMBER, "the cores that it uses"),
    COLUMN(site_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(site_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_sites_table = {
    {"cpu.sites", "CPU in libraries, by who asks for what, most first", sizeof(struct site_row), columns},
    make_sites,
    true};
