/* The process's CPU as a whole. */
#include "facts/tables/cpu.h"

#include <math.h>

#include "facts/capture_gc_share.h"
#include "facts/metrics.h"
#include "facts/tables/tables.h"

static const char *default_unit(const struct profile *profile) {
    return profile_type_unit(profile, profile->default_type);
}

/* The CPU profiles that have the same unit as the first. Folded stacks don't say what they measure, and are taken as
 * CPU samples if there is nothing else. */
static profile_list cpu_profiles(struct facts *facts) {
    profile_list profiles = stack_history_profiles(facts, PROFILE_CPU, PROFILE_WINDOW, NULL);
    if (profiles.count == 0) {
        vec_free(&profiles);
        profiles = stack_history_profiles(facts, PROFILE_OTHER, PROFILE_WINDOW, "samples");
    }
    size_t kept = 0;
    vec_each(profile, &profiles)
        if (strcmp(default_unit(*profile), default_unit(profiles.items[0])) == 0)
            profiles.items[kept++] = *profile;
    profiles.count = kept;
    return profiles;
}

/* The file to cite: the merged profile if there is one. */
static const char *cited_file(const struct facts *facts, const profile_list *profiles) {
    vec_each(profile, &facts->evidence->profiles)
        if ((*profile)->kind == PROFILE_CPU && (*profile)->derived)
            return (*profile)->file;
    return profiles->items[0]->file;
}

/* Native code without frame pointers may leave only a library's frames, or none. */
static bool has_lost_callers(struct facts *facts, stack_id id) {
    struct stack stack = pool_stack(facts->pool, id);
    const struct app_stack *app = frames_app_stack(facts->frames, id);
    if (stack.depth == 0)
        return true;
    if (app->root || app->count)
        return false;
    const struct frame *outermost = pool_frame(facts->pool, stack.frames[stack.depth - 1]);
    bool stripped = outermost->flags & FRAME_UNNAMED && outermost->mapping;
    return !stripped && frames_function(facts->frames, outermost->function)->language == LANGUAGE_NATIVE;
}

static void weigh_stacks(struct facts *facts, struct cpu_row *row) {
    row->stacks.items = arena_array(facts->arena, struct weighted_stack, row->history.entry_count);
    double gc = 0;
    double lost = 0;
    double service = 0;
    for (size_t i = 0; i < row->history.entry_count; i++) {
        struct weighted_stack stack = {row->history.entries[i].stack, stack_history_sum(&row->history, i)};
        row->stacks.items[row->stacks.count++] = stack;
        service += stack.weight;
        if (roles_has(frames_app_stack(facts->frames, stack.stack)->roles, ROLE_GC))
            gc += stack.weight;
        else if (has_lost_callers(facts, stack.stack))
            lost += stack.weight;
    }
    if (row->total <= 0)
        return;
    double capture_gc = gc * capture_gc_share(facts);
    gc -= capture_gc;
    service -= capture_gc;
    row->gc_share = gc / row->total;
    row->lost_share = lost / row->total;
    row->own_share = 1 - service / row->total;
}

static struct rows make_cpu(struct facts *facts) {
    AUTO_FREE profile_list profiles = cpu_profiles(facts);
    if (profiles.count == 0)
        return facts_absent(facts, "cpu", "CPU profile");
    struct cpu_row *row = arena_one(facts->arena, struct cpu_row);
    row->history = stack_history_build(facts, &profiles, NULL, NULL);
    row->covered = stack_history_duration(&row->history);
    vec_each(profile, &profiles)
        row->total += (double)profile_total(*profile, (*profile)->default_type);
    weigh_stacks(facts, row);
    struct metric_reading counter = metrics_read_name(facts, "cpu_seconds");
    row->seconds_per_unit = profile_seconds_per_unit(profiles.items[0]);
    row->time = row->total * row->seconds_per_unit;
    row->windows = (double)profiles.count;
    row->profile_cores = row->time / row->covered;
    row->counter_cores = counter.increase / counter.seconds;
    row->cores = fmax(row->profile_cores, row->counter_cores);
    row->file = cited_file(facts, &profiles);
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
    COLUMN(cpu_row, lost_share, TYPE_SHARE, "the share of CPU in samples that have lost all their callers"),
    COLUMN(cpu_row, file, TYPE_TEXT, "the CPU profile's file"),
    {0},
};

const struct fact_table cpu_table = {
    .schema = {"cpu", "the CPU profiles together", sizeof(struct cpu_row), cpu_columns},
    .make = make_cpu,
    .from_profiles = true,
};

struct sites cpu_sites_find(struct facts *facts, const struct cpu_row *cpu, struct site_query query) {
    query.history = &cpu->history;
    query.amount = AMOUNT_SUM;
    struct sites sites = sites_find(facts, query);
    sites_drop_empty(&sites);
    for (size_t i = 0; i < sites.count; i++) {
        struct cpu_site *row = sites_row(sites, i);
        row->site.share = row->site.amount / cpu->total;
        row->site.file = cpu->file;
        row->cores = row->site.share * cpu->cores;
        row->time = row->site.amount * cpu->seconds_per_unit;
    }
    return sites;
}
