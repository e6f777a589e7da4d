/* The process's CPU as a whole, by the kind of work, and by function. */
#include "facts/tables/cpu.h"

#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/metrics.h"
#include "facts/overhead.h"
#include "facts/stacks/blame.h"
#include "facts/tables/tables.h"

static double seconds_in(const char *unit) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"nanoseconds", 1e-9}, {"microseconds", 1e-6}, {"milliseconds", 1e-3}, {"seconds", 1}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].seconds;
    return NAN;
}

static double seconds_per_unit(const struct profile *profile) {
    double seconds = seconds_in(profile_type_unit(profile, profile->default_type));
    if (isnan(seconds) && profile->period > 0)
        seconds = (double)profile->period * seconds_in(pool_string(profile->pool, profile->period_type.unit));
    return seconds;
}

/* Folded stacks don't say what they measure. Where they are all there is, they are taken as CPU samples. */
static profile_list cpu_profiles(struct facts *facts) {
    profile_list profiles = history_profiles(facts, PROFILE_CPU, PROFILE_WINDOW, NULL);
    if (profiles.count == 0) {
        vec_free(&profiles);
        profiles = history_profiles(facts, PROFILE_OTHER, PROFILE_WINDOW, "samples");
    }
    size_t kept = 0;
    vec_each(profile, &profiles)
        if (strcmp(profile_type_unit(*profile, (*profile)->default_type),
                   profile_type_unit(profiles.items[0], profiles.items[0]->default_type)) == 0)
            profiles.items[kept++] = *profile;
    profiles.count = kept;
    return profiles;
}

/* The file that has all of it: the merged profile where there is one. */
static const char *whole_file(const struct facts *facts, const profile_list *profiles) {
    vec_each(profile, &facts->evidence->profiles)
        if ((*profile)->kind == PROFILE_CPU && (*profile)->derived)
            return (*profile)->file;
    return profiles->items[0]->file;
}

static void weigh_stacks(struct facts *facts, struct cpu_row *row) {
    row->stacks.items = arena_array(facts->arena, struct weighted, row->history.count);
    double gc = 0;
    double service = 0;
    for (size_t i = 0; i < row->history.count; i++) {
        struct weighted stack = {row->history.stacks[i], 0};
        for (size_t at = 0; at < row->history.length; at++)
            stack.weight += history_values(&row->history, i)[at];
        row->stacks.items[row->stacks.count++] = stack;
        gc += code_has_role(code_trail(facts->code, stack.stack)->roles, ROLE_GC) ? stack.weight : 0;
        service += stack.weight;
    }
    double own_gc = gc * overhead_gc_share(facts);
    gc -= own_gc;
    service -= own_gc;
    row->gc_share = row->total > 0 ? gc / row->total : 0;
    row->own_share = row->total > 0 ? 1 - service / row->total : 0;
}

static struct rows make_cpu(struct facts *facts) {
    AUTO_FREE profile_list profiles = cpu_profiles(facts);
    if (profiles.count == 0)
        return facts_absent(facts, "cpu", "CPU profile");
    struct cpu_row *row = arena_one(facts->arena, struct cpu_row);
    row->history = history_of(facts, &profiles, NULL);
    vec_each(profile, &profiles) {
        row->total += (double)profile_total(*profile, (*profile)->default_type);
        row->covered += (*profile)->duration ? timestamp_seconds((*profile)->duration) : NAN;
    }
    weigh_stacks(facts, row);
    struct metric_reading counter = metrics_named(facts, "cpu_seconds");
    row->seconds_per_unit = seconds_per_unit(profiles.items[0]);
    row->time = row->total * row->seconds_per_unit;
    row->windows = (double)profiles.count;
    row->profile_cores = row->time / row->covered;
    row->counter_cores = counter.increase / counter.seconds;
    row->cores = fmax(row->profile_cores, row->counter_cores);
    row->file = whole_file(facts, &profiles);
    return (struct rows){row, 1, NULL};
}

const struct cpu_row *cpu_summary(struct facts *facts, struct rows *missing) {
    const struct rows *rows = facts_rows(facts, &cpu_table.schema);
    *missing = (struct rows){.missing = rows->missing};
    return rows->items;
}

static const struct schema_column cpu_columns[] = {
    COLUMN(cpu_row, time, TYPE_SECONDS, "the CPU time in the profiles"),
    COLUMN(cpu_row, covered, TYPE_DURATION, "how long the CPU profiles ran"),
    COLUMN(cpu_row, windows, TYPE_NUMBER, "how many CPU profiles there are"),
    COLUMN(cpu_row, cores, TYPE_NUMBER, "how many cores the process used"),
    COLUMN(cpu_row, profile_cores, TYPE_NUMBER, "the cores used, by the profiles"),
    COLUMN(cpu_row, counter_cores, TYPE_NUMBER, "the cores used, by the process's own counter"),
    COLUMN(cpu_row, gc_share, TYPE_SHARE, "the garbage collector's share of CPU"),
    COLUMN(cpu_row, own_share, TYPE_SHARE, "the share of CPU that the capture itself caused"),
    COLUMN(cpu_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_table = {
    {"cpu", "the CPU profiles together", sizeof(struct cpu_row), cpu_columns}, make_cpu, true};

const char *cpu_work_of(struct code *code, stack_id stack, function_id *frame) {
    struct stack frames = pool_stack(code_pool(code), stack);
    const char *outermost = NULL;
    for (size_t i = 0; i < frames.depth; i++) {
        function_id function = code_frame_function(code, frames, i);
        if (code_function(code, function)->own)
            break;
        if (code_work(code, function)) {
            outermost = code_work(code, function);
            *frame = function;
        }
    }
    return outermost;
}

struct work_row {
    const char *name, *function, *file;
    double share, cores, outside_share, outside_cores;
    struct texts stack;
    const struct weighted *typical;
};

static int heaviest_work_first(const void *left, const void *right) {
    const struct work_row *a = left;
    const struct work_row *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->name, b->name);
}

static struct rows make_work(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    AUTO(interner) names = interner_new();
    AUTO_VEC(struct work_row) rows = {0};
    function_id frame = 0;
    vec_each(stack, &cpu->stacks) {
        const char *name = cpu_work_of(facts->code, stack->stack, &frame);
        if (!name)
            continue;
        struct work_row *row = vec_at(&rows, interner_add(names, bytes_of(name)));
        row->name = name;
        row->share += stack->weight;
        const struct trail *trail = code_trail(facts->code, stack->stack);
        bool callers_lost = !trail->root && code_function(facts->code, frame)->native;
        row->outside_share += trail->count || callers_lost ? 0 : stack->weight;
        if (blame_prefers(facts->code, stack, row->typical)) {
            row->typical = stack;
            row->function = facts_name(facts, frame);
        }
    }
    vec_each(row, &rows) {
        row->cores = (row->share /= cpu->total) * cpu->cores;
        row->outside_cores = (row->outside_share /= cpu->total) * cpu->cores;
        row->stack = blame_names(facts->arena, facts->pool, row->typical->stack);
        row->file = cpu->file;
    }
    vec_sort(&rows, heaviest_work_first);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column work_columns[] = {
    COLUMN(work_row, name, TYPE_TEXT, "the kind of work, as `frames.work` names it"),
    COLUMN(work_row, function, TYPE_FUNCTION, "the library function through which most of it is reached"),
    COLUMN(work_row, share, TYPE_SHARE, "its share of CPU"),
    COLUMN(work_row, cores, TYPE_NUMBER, "the cores that it uses"),
    COLUMN(work_row, outside_share, TYPE_SHARE, "the share of CPU that it takes under no application function"),
    COLUMN(work_row, outside_cores, TYPE_NUMBER, "the same in cores"),
    COLUMN(work_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(work_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_work_table = {
    {"cpu.work", "what the CPU time goes to, most first", sizeof(struct work_row), work_columns}, make_work, true};

struct function_row {
    const char *function, *owner, *file;
    double share, flat_share, cores;
    struct texts stack;
    const struct weighted *typical, *last_seen_in;
};

static int heaviest_function_first(const void *left, const void *right) {
    const struct function_row *a = left;
    const struct function_row *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : strcmp(a->function, b->function);
}

static struct rows make_functions(struct facts *facts) {
    const double least_share = 0.001;
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    size_t count = pool_function_count(facts->pool);
    AUTO_FREE struct function_row *all = xcalloc(count, sizeof *all);
    vec_each(stack, &cpu->stacks) {
        struct stack frames = pool_stack(facts->pool, stack->stack);
        for (size_t i = 0; i < frames.depth; i++) {
            struct function_row *row = &all[code_frame_function(facts->code, frames, i)];
            row->flat_share += i == 0 ? stack->weight : 0;
            row->share += row->last_seen_in == stack ? 0 : stack->weight;
            row->last_seen_in = stack;
            row->typical = blame_prefers(facts->code, stack, row->typical) ? stack : row->typical;
        }
    }
    AUTO_VEC(struct function_row) rows = {0};
    for (function_id id = 1; id < count; id++) {
        double share = all[id].share / cpu->total;
        if (all[id].typical && share >= least_share)
            vec_push(&rows,
                     (struct function_row){.function = facts_name(facts, id),
                                           .owner = code_part(facts->code, code_function(facts->code, id)->owner),
                                           .file = cpu->file,
                                           .share = share,
                                           .flat_share = all[id].flat_share / cpu->total,
                                           .cores = share * cpu->cores,
                                           .stack = blame_names(facts->arena, facts->pool, all[id].typical->stack)});
    }
    vec_sort(&rows, heaviest_function_first);
    return FACTS_ROWS(facts, &rows);
}

static const struct schema_column function_columns[] = {
    COLUMN(function_row, function, TYPE_FUNCTION, "the function"),
    COLUMN(function_row, owner, TYPE_FUNCTION, "its type, or else its package"),
    COLUMN(function_row, share, TYPE_SHARE, "its share of CPU, with all that it calls"),
    COLUMN(function_row, flat_share, TYPE_SHARE, "its share of CPU by itself"),
    COLUMN(function_row, cores, TYPE_NUMBER, "the cores that it uses, with all that it calls"),
    COLUMN(function_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(function_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_functions_table = {{"cpu.functions", "every function with 0.1% of CPU or more, most first",
                                                sizeof(struct function_row), function_columns},
                                               make_functions,
                                               true};
