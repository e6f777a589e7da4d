/* The cores that each of the program's own functions uses, in both runs. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/stacks/function_name.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

/* A call between two rows, and what the cores under it changed by. */
struct call_change {
    uint32_t caller, callee;
    double change;
};

struct cpu_comparison {
    struct changes changes;
    struct regex *unstable_parts;
    struct interner *call_keys;
    VEC(struct call_change) calls;
};

/* What one run has of one row. */
struct function_samples {
    double *windows;
    const struct weighted_stack *typical, *last_seen_in;
};

struct cpu_run {
    struct cpu_comparison *comparison;
    struct facts *facts;
    const struct cpu_row *cpu;
    enum compared_run run;
    uint32_t *row_of_function;           /* from 1 */
    VEC(struct function_samples) shares; /* by row */
};

static uint32_t row_of(struct cpu_run *tally, function_id id) {
    if (!tally->row_of_function[id]) {
        AUTO_BUFFER key = {0};
        const struct function_info *function = frames_function(tally->facts->frames, id);
        function_name_add_stable(&key, tally->comparison->unstable_parts, function->name);
        uint32_t position = changes_find(&tally->comparison->changes, buffer_bytes(&key));
        struct change_row *row = &tally->comparison->changes.rows.items[position];
        /* A function and its closures are one row, under the shortest of their names in the latest run. */
        if (!row->name || row->file != tally->cpu->file || strverscmp(function->name, row->name) < 0)
            row->name = function->name;
        row->file = tally->cpu->file;
        row->own = function->is_app;
        tally->row_of_function[id] = position + 1;
    }
    return tally->row_of_function[id] - 1;
}

static double cores_of(const struct cpu_row *cpu, double weight) {
    return weight * cpu->seconds_per_unit / cpu->covered;
}

/* False where the stack has been there before. */
static bool add_to_row(struct cpu_run *tally, uint32_t row, const struct weighted_stack *stack) {
    const struct stack_history *history = &tally->cpu->history;
    struct function_samples *share = vec_at(&tally->shares, row);
    if (share->last_seen_in == stack)
        return false;
    share->last_seen_in = stack;
    if (!share->windows)
        share->windows = arena_array(tally->facts->arena, double, history->profile_count);
    for (size_t at = 0; at < history->profile_count; at++)
        share->windows[at] += stack_history_values(history, (size_t)(stack - tally->cpu->stacks.items))[at];
    if (attribution_prefers(tally->facts->frames, stack, share->typical))
        share->typical = stack;
    return true;
}

static void add_to_call(struct cpu_run *tally, uint32_t caller, uint32_t callee, const struct weighted_stack *stack) {
    uint32_t key[] = {caller, callee};
    struct call_change *call =
        vec_at(&tally->comparison->calls, interner_add(tally->comparison->call_keys, KEY_OF(key)));
    double cores = cores_of(tally->cpu, stack->weight);
    *call = (struct call_change){caller, callee, call->change + (tally->run == RUN_AFTER ? cores : -cores)};
}

/* A stack with no own function, such as the collector's, counts for the function in which it starts. */
static void add_stack(struct cpu_run *tally, const struct weighted_stack *stack) {
    const struct app_stack *app = frames_app_stack(tally->facts->frames, stack->stack);
    struct stack frames = pool_stack(tally->facts->pool, stack->stack);
    if (app->count == 0 && frames.depth) {
        function_id root = app->root ? app->root : frames_id_at(tally->facts->frames, frames, frames.depth - 1);
        add_to_row(tally, row_of(tally, root), stack);
    }
    /* Only a function's first frame counts, or else each function of a recursion would explain the others. */
    uint32_t caller = 0;
    for (size_t i = 0; i < app->count; i++) {
        uint32_t row = row_of(tally, app->frames[i].function);
        if (!add_to_row(tally, row, stack))
            continue;
        if (i > 0)
            add_to_call(tally, caller, row, stack);
        caller = row;
    }
}

/* Samples come at random, and load swings from window to window. The larger of the two noises counts. */
static struct estimate estimate(const struct cpu_row *cpu, double *windows) {
    const double usual_period = 0.01;
    const struct profile *first = cpu->history.profiles[0];
    bool in_nanoseconds = strcmp(pool_string(first->pool, first->period_type.unit), "nanoseconds") == 0;
    double period = in_nanoseconds && first->period > 0 ? timestamp_seconds(first->period) : usual_period;
    double cores = 0;
    for (size_t at = 0; at < cpu->history.profile_count; at++) {
        cores += cores_of(cpu, windows[at]);
        windows[at] *= cpu->seconds_per_unit / timestamp_seconds(cpu->history.profiles[at]->duration);
    }
    double swings = changes_variance_of_mean((struct numbers){windows, cpu->history.profile_count});
    return (struct estimate){.level = round(cores * 1000) / 1000,
                             .variance = fmax(cores * period / cpu->covered, swings)};
}

static void add_run(struct cpu_comparison *comparison, struct facts *facts, enum compared_run run) {
    AUTO_FREE uint32_t *row_of_function = xcalloc(pool_function_count(facts->pool), sizeof *row_of_function);
    struct cpu_run tally = {comparison, facts, cpu_summary(facts, &(struct rows){0}), run, row_of_function, {0}};
    vec_each(stack, &tally.cpu->stacks)
        add_stack(&tally, stack);
    for (size_t i = 0; i < tally.shares.count; i++) {
        struct change_row *row = &comparison->changes.rows.items[i];
        const struct function_samples *share = &tally.shares.items[i];
        if (!share->typical)
            continue;
        row->runs[run] = estimate(tally.cpu, share->windows);
        row->stack = frames_names(facts->frames, share->typical->stack);
    }
    vec_free(&tally.shares);
}

static struct rows make_cpu(struct facts *facts) {
    const char *lack = changes_missing_reason(facts, &cpu_table.schema);
    for (enum compared_run run = 0; !lack && run < RUN_COUNT; run++)
        if (!isfinite(cores_of(cpu_summary(changes_facts_of(facts, run), &(struct rows){0}), 1)))
            lack = "the CPU profiles don't say how long they ran";
    if (lack)
        return (struct rows){.missing = lack};
    AUTO(interner) call_keys = interner_new();
    struct cpu_comparison comparison = {.unstable_parts = function_name_unstable_parts(facts->arena),
                                        .call_keys = call_keys};
    for (enum compared_run run = 0; run < RUN_COUNT; run++)
        add_run(&comparison, changes_facts_of(facts, run), run);
    vec_each(call, &comparison.calls) {
        struct change_row *caller = &comparison.changes.rows.items[call->caller];
        double change = caller->runs[RUN_AFTER].level - caller->runs[RUN_BEFORE].level;
        caller->explained = fmax(caller->explained, change != 0 ? fmin(1, call->change / change) : 0);
    }
    vec_each(row, &comparison.changes.rows)
        row->file = cpu_summary(facts, &(struct rows){0})->file;
    vec_free(&comparison.calls);
    return changes_finish(facts, &comparison.changes);
}

static const struct schema_column columns[] = {
    CHANGE_COLUMN("function", name, TYPE_FUNCTION, "an own function with its closures, or the root of other stacks"),
    COLUMN(change_row, own, TYPE_BOOLEAN, "whether it is outside the known libraries"),
    CHANGE_COLUMNS(TYPE_NUMBER, "the cores that it uses, with all that it calls,"),
    COLUMN(change_row, explained, TYPE_SHARE, "the most of its change that lies under one own function that it calls"),
    COLUMN(change_row, stack, TYPE_STACK, "its heaviest stack"),
    {0},
};

const struct fact_table changes_cpu_table = {
    {"changes.cpu", "functions by cores used, against the baseline", sizeof(struct change_row), columns},
    make_cpu,
    false};
