/* CPU time by operation: the handler, job or loop that attribution.h chooses for each stack. */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/tables/cpu.h"
#include "facts/tables/tables.h"

struct operation_row {
    struct cpu_site cpu;
    const char *inner, *work, *peak_time;
    bool chosen;
    double useful_share, inner_share, work_part, network_part;
    double peak_cores, peak_share, median_cores, hot_windows, first_cores, first_share, later_cores;
    struct numbers window_cores;
    struct texts callers;
};

/* The application functions above `function`, nearest first, without closures. */
static struct texts callers_of(struct facts *facts, stack_id id, function_id function) {
    const struct app_stack *stack = frames_app_stack(facts->frames, id);
    size_t index = 0;
    while (index < stack->count && frames_app_frame(facts->frames, stack, index).function != function)
        index++;
    if (index == stack->count)
        return (struct texts){0};
    const char **names = arena_array(facts->arena, const char *, index);
    size_t count = 0;
    while (index-- > 0) {
        function_id caller = frames_app_frame(facts->frames, stack, index).function;
        if (!frames_function(facts->frames, caller)->is_closure)
            names[count++] = facts_function_name(facts, caller);
    }
    return (struct texts){names, count};
}

static void describe_work(struct facts *facts, const struct cpu_row *cpu, struct operation_row *row) {
    const struct profile_site *site = &row->cpu.site;
    AUTO(interner) names = interner_new();
    AUTO_VEC(double) by_work = {0};
    row->work_part = 0;
    row->network_part = 0;
    for (size_t i = 0; i < site->member_count; i++) {
        struct weighted_stack stack = cpu->stacks.items[site->members[i]];
        if (roles_has(frames_app_stack(facts->frames, stack.stack)->roles, ROLE_NETWORK))
            row->network_part += stack.weight / site->amount;
        const char *work = frames_stack_work(facts->frames, stack.stack, &(function_id){0});
        if (!work)
            continue;
        double *weight = vec_at(&by_work, interner_add(names, KEY_OF(work)));
        *weight += stack.weight;
        double part = *weight / site->amount;
        if (part > row->work_part || (part == row->work_part && row->work && strcmp(work, row->work) < 0)) {
            row->work_part = part;
            row->work = work;
        }
    }
}

/* Fills the columns that compare the CPU profiles with each other. They stay missing if a profile has no duration. */
static void describe_windows(struct facts *facts, const struct cpu_row *cpu, const double *window_totals,
                             struct operation_row *row) {
    struct numbers series = row->cpu.site.series;
    double *cores = arena_array(facts->arena, double, series.count);
    size_t peak = 0;
    for (size_t index = 0; index < series.count; index++) {
        cores[index] =
            series.items[index] * cpu->seconds_per_unit / timestamp_seconds(cpu->history.profiles[index]->duration);
        if (!isfinite(cores[index]))
            return;
        if (cores[index] > cores[peak])
            peak = index;
    }
    int64_t peak_time = cpu->history.profiles[peak]->time;
    row->window_cores = (struct numbers){cores, series.count};
    row->peak_cores = cores[peak];
    row->peak_share = series.items[peak] / window_totals[peak];
    row->peak_time = arena_copy(facts->arena, bytes_of(timestamp_format(peak_time, TIMESTAMP_CLOCK).text));
    row->median_cores = trend_median(row->window_cores);
    row->first_cores = cores[0];
    row->first_share = series.items[0] / window_totals[0];
    row->later_cores = trend_median((struct numbers){cores + 1, series.count - 1});
    row->hot_windows = 0;
    for (size_t index = 0; index < series.count; index++)
        if (cores[index] >= facts->weights->active_window_share * cores[peak])
            row->hot_windows++;
}

/* Uses the choice that was made among all the stacks, not only this operation's. `context` has one for each stack. */
static void describe_culprit(struct facts *facts, void *operation, const void *context) {
    struct operation_row *row = operation;
    struct profile_site *site = &row->cpu.site;
    const struct attribution_choice *choices = context;
    const struct cpu_row *cpu = cpu_summary(facts, &(struct rows){0});
    struct attribution_choice choice = choices[site->members[0]];
    for (size_t i = 0; i < site->member_count; i++)
        if (cpu->stacks.items[site->members[i]].stack == site->culprit.typical)
            choice = choices[site->members[i]];
    site->culprit.runner_up = facts_function_name(facts, choice.runner_up);
    site->culprit.root = facts_function_name(facts, choice.root);
    row->chosen = choice.dispatched;
    if (site->culprit.inner != site->name) {
        row->inner = site->culprit.inner;
        row->inner_share = site->culprit.inner_coverage * site->share;
    }
    row->callers = callers_of(facts, site->culprit.typical, site->function);
}

static void explain_choices(struct facts *facts, const struct cpu_row *cpu, struct sites sites) {
    /* Finding a culprit replaces the stack set, so that comes first. */
    for (size_t i = 0; i < sites.count; i++)
        sites_find_culprit(sites_row(sites, i));
    stack_set_load(facts->stack_set, &cpu->stacks, true);
    for (size_t i = 0; i < sites.count; i++) {
        struct profile_site *site = sites_row(sites, i);
        site->culprit.why = facts_explain_choice(facts, PURPOSE_OPERATION, site->culprit.typical);
    }
}

static struct rows make_operations(struct facts *facts) {
    struct rows missing;
    const struct cpu_row *cpu = cpu_summary(facts, &missing);
    if (!cpu)
        return missing;
    struct attribution_choice *choices = arena_array(facts->arena, struct attribution_choice, cpu->stacks.count);
    AUTO_FREE struct site_group_key *keys = xcalloc(cpu->stacks.count, sizeof *keys);
    stack_set_load(facts->stack_set, &cpu->stacks, true);
    attribution_choose_all(facts->attribution, PURPOSE_OPERATION, &cpu->stacks, choices);
    for (size_t i = 0; i < cpu->stacks.count; i++) {
        function_id function = choices[i].function;
        keys[i] = (struct site_group_key){.group = function, .function = function, .skip = !function};
    }
    struct site_query query = {.keys = keys,
                               .purpose = PURPOSE_OPERATION,
                               .schema = &cpu_operations_table.schema,
                               .on_culprit = describe_culprit,
                               .context = choices};
    struct sites sites = cpu_sites_find(facts, cpu, query);
    sites_add_labels(facts, sites, &cpu->history, NULL);

    AUTO_FREE double *window_totals = xcalloc(cpu->history.profile_count, sizeof *window_totals);
    for (size_t index = 0; index < cpu->history.profile_count; index++)
        window_totals[index] =
            (double)profile_total(cpu->history.profiles[index], cpu->history.profiles[index]->default_type);
    for (size_t i = 0; i < sites.count; i++) {
        struct operation_row *row = sites_row(sites, i);
        struct profile_site *site = &row->cpu.site;
        site->operation = site->name;
        site->has_operations = true;
        row->useful_share = fmin(1, site->share / (1 - cpu->gc_share - cpu->own_share - cpu->lost_share));
        describe_work(facts, cpu, row);
        describe_windows(facts, cpu, window_totals, row);
    }
    if (facts->explaining)
        explain_choices(facts, cpu, sites);
    return sites_rows(sites);
}

static const struct schema_column columns[] = {
    SITE_COLUMN("function", name, TYPE_FUNCTION, "the handler, job or loop"),
    SITE_COLUMNS,
    CPU_SITE_COLUMNS,
    AFTER_CULPRIT_COLUMN(operation_row, chosen, TYPE_BOOLEAN,
                         "whether a router or a framework chose it, or a handler above it"),
    COLUMN(operation_row, useful_share, TYPE_SHARE, "its share without the GC, the capture and samples with no caller"),
    AFTER_CULPRIT_COLUMN(operation_row, inner, TYPE_FUNCTION,
                         "the deepest application function that has most of its time"),
    AFTER_CULPRIT_COLUMN(operation_row, inner_share, TYPE_SHARE, "that function's share of CPU, under this operation"),
    COLUMN(operation_row, work, TYPE_TEXT, "what most of its time in libraries goes to"),
    COLUMN(operation_row, work_part, TYPE_SHARE, "that work's part of its time"),
    COLUMN(operation_row, network_part, TYPE_SHARE, "the part of its time that reads and writes sockets"),
    SITE_COLUMN("label", label, TYPE_TEXT, "the pprof label that has most of its time, as key=value"),
    SITE_COLUMN("label_part", label_share, TYPE_SHARE, "that label's part of its time"),
    COLUMN(operation_row, window_cores, TYPE_NUMBERS, "its cores in each CPU profile"),
    COLUMN(operation_row, median_cores, TYPE_NUMBER, "its cores in the median profile"),
    COLUMN(operation_row, peak_cores, TYPE_NUMBER, "its cores in its busiest profile"),
    COLUMN(operation_row, peak_share, TYPE_SHARE, "its share of that profile"),
    COLUMN(operation_row, peak_time, TYPE_TEXT, "when that profile started, in UTC"),
    COLUMN(operation_row, first_cores, TYPE_NUMBER, "its cores in the first profile, which follows a watch's trigger"),
    COLUMN(operation_row, first_share, TYPE_SHARE, "its share of that profile"),
    COLUMN(operation_row, later_cores, TYPE_NUMBER, "its cores in the median of the later profiles"),
    COLUMN(operation_row, hot_windows, TYPE_NUMBER, "in how many profiles it has `active_window_share` of its peak"),
    SITE_COLUMN("cut_part", truncated, TYPE_SHARE, "the part of its time whose stacks have lost outer frames"),
    AFTER_CULPRIT_COLUMN(operation_row, callers, TYPE_STACK,
                         "its callers on that stack that are the application's, nearest first"),
    {0},
};

const struct fact_table cpu_operations_table = {
    .schema = {"cpu.operations", "CPU by handler, job or loop, most first", sizeof(struct operation_row), columns},
    .make = make_operations,
    .from_profiles = true,
};
