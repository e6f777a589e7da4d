/* The cores that each application function uses, in both runs. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/stacks/function_name.h"
#include "facts/tables/compare/changes.h"
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

/* A call between two rows, and the change in the cores that are used under it. */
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

/* One row's samples in one run. */
struct function_samples {
    double *windows;
    const struct weighted_stack *typical, *last_seen_in;
};

struct cpu_run {
    struct cpu_comparison *comparison;
    struct facts *facts;
    const struct cpu_row *cpu;
    enum compared_run run;
    uint32_t *row_of_function;           /* the row's index plus 1 */
    VEC(struct function_samples) shares; /* by row */
};

static uint32_t row_of(struct cpu_run *state, function_id id) {
    if (!state->row_of_function[id]) {
        AUTO_BUFFER key = {0};
        const struct function_info *function = frames_function(state->facts->frames, id);
        function_name_add_stable(&key, state->comparison->unstable_parts, function->name);
        uint32_t position = changes_find(&state->comparison->changes, buffer_bytes(&key));
        struct change_row *row = &state->comparison->changes.rows.items[position];
        /* A function and its closures are one row, under the shortest of their names in the latest run. */
        if (!row->name || row->file != state->cpu->file || strverscmp(function->name, row->name) < 0)
            row->name = function->name;
        row->file = state->cpu->file;
        row->own = function->is_app;
        state->row_of_function[id] = position + 1;
    }
    return state->row_of_function[id] - 1;
}

static double cores_of(const struct cpu_row *cpu, double weight) {
    return weight * cpu->seconds_per_unit / cpu->covered;
}

/* Returns false if the stack has already been added to the row. */
static bool add_to_row(struct cpu_run *state, uint32_t row, const struct weighted_stack *stack) {
    const struct stack_history *history = &state->cpu->history;
    struct function_samples *samples = vec_at(&state->shares, row);
    if (samples->last_seen_in == stack)
        return false;
    samples->last_seen_in = stack;
    if (!samples->windows)
        samples->windows = arena_array(state->facts->arena, double, history->profile_count);
    for (size_t profile_index = 0; profile_index < history->profile_count; profile_index++)
        samples->windows[profile_index] +=
            stack_history_values(history, (size_t)(stack - state->cpu->stacks.items))[profile_index];
    if (stack_set_prefers(state->facts->frames, stack, samples->typical))
        samples->typical = stack;
    return true;
}

static void add_to_call(struct cpu_run *state, uint32_t caller, uint32_t callee, const struct weighted_stack *stack) {
    uint32_t key[] = {caller, callee};
    struct call_change *call =
        vec_at(&state->comparison->calls, interner_add(state->comparison->call_keys, KEY_OF(key)));
    double cores = cores_of(state->cpu, stack->weight);
    call->caller = caller;
    call->callee = callee;
    if (state->run == RUN_AFTER)
        call->change += cores;
    else
        call->change -= cores;
}

/* A stack with no application function, such as the garbage collector's, counts for its root. */
static void add_stack(struct cpu_run *state, const struct weighted_stack *stack) {
    const struct app_stack *app = frames_app_stack(state->facts->frames, stack->stack);
    struct stack frames = pool_stack(state->facts->pool, stack->stack);
    if (app->count == 0 && frames.depth) {
        function_id root = app->root;
        if (!root)
            root = frames_id_at(state->facts->frames, frames, frames.depth - 1);
        add_to_row(state, row_of(state, root), stack);
    }
    /* Only a function's outermost frame counts. Otherwise each function of a recursion would explain the others. */
    uint32_t caller = 0;
    for (size_t i = 0; i < app->count; i++) {
        uint32_t row = row_of(state, frames_app_frame(state->facts->frames, app, i).function);
        if (!add_to_row(state, row, stack))
            continue;
        if (i > 0)
            add_to_call(state, caller, row, stack);
        caller = row;
    }
}

/* The variance is the larger of two: the Poisson noise of sampling, and the variation between profiles. This converts
 * `windows` to cores in place. */
static struct estimate estimate(const struct cpu_row *cpu, double *windows) {
    const double default_period = 0.01;
    const struct profile *first = cpu->history.profiles[0];
    bool in_nanoseconds = strcmp(pool_string(first->pool, first->period_type.unit), "nanoseconds") == 0;
    double period = default_period;
    if (in_nanoseconds && first->period > 0)
        period = timestamp_seconds(first->period);
    double cores = 0;
    for (size_t profile_index = 0; profile_index < cpu->history.profile_count; profile_index++) {
        cores += cores_of(cpu, windows[profile_index]);
        windows[profile_index] *=
            cpu->seconds_per_unit / timestamp_seconds(cpu->history.profiles[profile_index]->duration);
    }
    double between_profiles = changes_variance_of_mean((struct numbers){windows, cpu->history.profile_count});
    return (struct estimate){.level = round(cores * 1000) / 1000,
                             .variance = fmax(cores * period / cpu->covered, between_profiles)};
}

static void add_run(struct cpu_comparison *comparison, struct facts *facts, enum compared_run run) {
    AUTO_FREE uint32_t *row_of_function = xcalloc(pool_function_count(facts->pool), sizeof *row_of_function);
    struct cpu_run state = {.comparison = comparison,
                            .facts = facts,
                            .cpu = cpu_summary(facts, &(struct rows){0}),
                            .run = run,
                            .row_of_function = row_of_function};
    vec_each(stack, &state.cpu->stacks)
        add_stack(&state, stack);
    for (size_t i = 0; i < state.shares.count; i++) {
        struct change_row *row = &comparison->changes.rows.items[i];
        const struct function_samples *samples = &state.shares.items[i];
        if (!samples->typical)
            continue;
        row->runs[run] = estimate(state.cpu, samples->windows);
        row->stack = frames_names(facts->frames, samples->typical->stack);
    }
    vec_free(&state.shares);
}

static struct rows make_cpu(struct facts *facts) {
    const char *missing = changes_missing_reason(facts, &cpu_table.schema);
    for (enum compared_run run = 0; !missing && run < RUN_COUNT; run++)
        if (!isfinite(cores_of(cpu_summary(changes_facts_of(facts, run), &(struct rows){0}), 1)))
            missing = "the CPU profiles don't say how long they ran";
    if (missing)
        return (struct rows){.missing = missing};
    AUTO(interner) call_keys = interner_new();
    struct cpu_comparison comparison = {.unstable_parts = function_name_unstable_parts(facts->arena),
                                        .call_keys = call_keys};
    for (enum compared_run run = 0; run < RUN_COUNT; run++)
        add_run(&comparison, changes_facts_of(facts, run), run);
    vec_each(call, &comparison.calls) {
        struct change_row *caller = &comparison.changes.rows.items[call->caller];
        double change = caller->runs[RUN_AFTER].level - caller->runs[RUN_BEFORE].level;
        if (change != 0)
            caller->explained = fmax(caller->explained, fmin(1, call->change / change));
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
    .schema = {"changes.cpu", "functions by cores used, against the baseline", sizeof(struct change_row), columns},
    .make = make_cpu,
};
