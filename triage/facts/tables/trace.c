/* What the goroutines in a Go execution trace spend their time on, together and by their outermost function. */
#include "facts/tables/trace.h"

#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 50 };

struct activity_row {
    const char *function, *file;
    bool own;
    double covered, goroutines, running, runnable, in_syscall, on_sync, on_net, on_gc;
    double assisting, paused, delay; /* of the whole alone */
};

static const struct {
    const char *sample_type;
    size_t column;
} activities[] = {
    {"running", offsetof(struct activity_row, running)},    {"runnable", offsetof(struct activity_row, runnable)},
    {"syscall", offsetof(struct activity_row, in_syscall)}, {"sync", offsetof(struct activity_row, on_sync)},
    {"net", offsetof(struct activity_row, on_net)},         {"gc", offsetof(struct activity_row, on_gc)},
};

profile_list trace_profiles(struct facts *facts, enum profile_kind kind) {
    return history_profiles(facts, kind, PROFILE_WINDOW, NULL);
}

double trace_covered(const profile_list *profiles) {
    double covered = 0;
    vec_each(profile, profiles)
        covered += timestamp_seconds((*profile)->duration);
    return covered > 0 ? covered : NAN;
}

double trace_value(struct facts *facts, const struct profile *profile, size_t sample, const char *sample_type) {
    size_t type = 0;
    if (!profile_find_type(profile, sample_type, &type) ||
        code_has_role(code_trail(facts->code, profile->samples.items[sample].stack)->roles, ROLE_COLLECTOR))
        return 0;
    return (double)profile_values(profile, sample)[type];
}

struct rows trace_absent(struct facts *facts) {
    return facts_absent(facts, "trace", "execution trace");
}

static double total_of(struct facts *facts, enum profile_kind kind, const char *sample_type) {
    AUTO_FREE profile_list profiles = trace_profiles(facts, kind);
    double total = 0;
    vec_each(profile, &profiles)
        for (size_t i = 0; i < (*profile)->samples.count; i++)
            total += trace_value(facts, *profile, i, sample_type);
    return total;
}

static void add_sample(struct facts *facts, const struct profile *profile, size_t sample, struct activity_row *row) {
    row->file = profile->file;
    row->goroutines += trace_value(facts, profile, sample, "count");
    for (size_t i = 0; i < COUNT_OF(activities); i++)
        *(double *)(void *)((char *)row + activities[i].column) +=
            trace_value(facts, profile, sample, activities[i].sample_type) / SECOND / row->covered;
}

static struct rows make_totals(struct facts *facts) {
    AUTO_FREE profile_list profiles = trace_profiles(facts, PROFILE_ACTIVITY);
    if (profiles.count == 0)
        return trace_absent(facts);
    struct activity_row *row = arena_one(facts->arena, struct activity_row);
    row->covered = trace_covered(&profiles);
    vec_each(profile, &profiles)
        for (size_t i = 0; i < (*profile)->samples.count; i++)
            add_sample(facts, *profile, i, row);
    row->assisting = total_of(facts, PROFILE_ASSIST, "delay") / SECOND / row->covered;
    row->paused = total_of(facts, PROFILE_PAUSE, "delay") / SECOND / row->covered;
    row->delay =
        total_of(facts, PROFILE_SCHED, "delay") / SECOND / fmax(1, total_of(facts, PROFILE_SCHED, "contentions"));
    return (struct rows){row, 1, NULL};
}

static int busiest_first(const void *left, const void *right) {
    const struct activity_row *a = left;
    const struct activity_row *b = right;
    return a->running != b->running ? COMPARE(b->running, a->running) : strcmp(a->function, b->function);
}

static struct rows make_groups(struct facts *facts) {
    AUTO_FREE profile_list profiles = trace_profiles(facts, PROFILE_ACTIVITY);
    double covered = trace_covered(&profiles);
    AUTO(interner) roots = interner_new();
    AUTO_VEC(struct activity_row) rows = {0};
    vec_each(profile, &profiles) {
        for (size_t i = 0; i < (*profile)->samples.count; i++) {
            struct stack stack = pool_stack(facts->pool, (*profile)->samples.items[i].stack);
            function_id id = stack.depth ? code_frame_function(facts->code, stack, stack.depth - 1) : 0;
            const struct function *root = code_function(facts->code, id);
            if (code_has_role(root->roles, ROLE_COLLECTOR))
                continue;
            if (interner_add(roots, KEY_OF(id)) == rows.count)
                vec_push(&rows, (struct activity_row){.function = root->name, .own = root->own, .covered = covered});
            add_sample(facts, *profile, i, vec_at(&rows, interner_find(roots, KEY_OF(id))));
        }
    }
    vec_sort(&rows, busiest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    return profiles.count ? FACTS_ROWS(facts, &rows) : trace_absent(facts);
}

#define ACTIVITY_COLUMNS \
    COLUMN(activity_row, covered, TYPE_DURATION, "how long the traces ran"), \
        COLUMN(activity_row, goroutines, TYPE_NUMBER, "how many goroutines were seen, counted anew in each trace"), \
        COLUMN(activity_row, running, TYPE_NUMBER, "how many run on average, which is the processors in use"), \
        COLUMN(activity_row, runnable, TYPE_NUMBER, "how many wait for a processor on average"), \
        COLUMN(activity_row, in_syscall, TYPE_NUMBER, "how many are in a system call on average"), \
        COLUMN(activity_row, on_sync, TYPE_NUMBER, "how many wait for a lock or a channel on average"), \
        COLUMN(activity_row, on_net, TYPE_NUMBER, "how many wait for the network on average"), \
        COLUMN(activity_row, on_gc, TYPE_NUMBER, "how many wait for the garbage collector on average"), \
        COLUMN(activity_row, file, TYPE_TEXT, "the last trace's file")

static const struct schema_column totals_columns[] = {
    ACTIVITY_COLUMNS,
    COLUMN(activity_row, delay, TYPE_SECONDS, "the mean wait for a processor"),
    COLUMN(activity_row, assisting, TYPE_NUMBER, "how many are made to help the garbage collector on average"),
    COLUMN(activity_row, paused, TYPE_SHARE, "the share of the time in which the world is stopped"),
    {0},
};

static const struct schema_column groups_columns[] = {
    COLUMN(activity_row, function, TYPE_FUNCTION, "the goroutines' outermost function"),
    COLUMN(activity_row, own, TYPE_BOOLEAN, "whether that is the application's"),
    ACTIVITY_COLUMNS,
    {0},
};

const struct fact_table trace_totals_table = {{"trace.totals",
                                               "what the goroutines in Go's execution traces do, as one row",
                                               sizeof(struct activity_row), totals_columns},
                                              make_totals,
                                              true};
const struct fact_table trace_groups_table = {{"trace.groups", "the same by their outermost function, busiest first",
                                               sizeof(struct activity_row), groups_columns},
                                              make_groups,
                                              true};
