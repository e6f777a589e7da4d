/* What the goroutines in a Go execution trace spend their time on. */
#include "facts/tables/trace.h"

#include <math.h>

#include "base/timestamp.h"
#include "facts/tables/tables.h"

struct activity_row {
    const char *file;
    double covered, goroutines, running, runnable, in_syscall, on_sync, on_net, on_gc;
    double assisting, paused, delay;
};

profile_list trace_profiles(struct facts *facts, enum profile_kind kind) {
    return stack_history_profiles(facts, kind, PROFILE_WINDOW, NULL);
}

static double trace_covered(const profile_list *profiles) {
    double covered = 0;
    vec_each(profile, profiles)
        covered += timestamp_seconds((*profile)->duration);
    return covered > 0 ? covered : NAN;
}

double trace_value(struct facts *facts, const struct profile *profile, size_t sample, const char *sample_type) {
    size_t type = 0;
    if (!profile_find_type(profile, sample_type, &type) ||
        roles_has(frames_app_stack(facts->frames, profile->samples.items[sample].stack)->roles, ROLE_COLLECTOR))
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
    const struct {
        const char *sample_type;
        double *average;
    } activities[] = {
        {"running", &row->running}, {"runnable", &row->runnable}, {"syscall", &row->in_syscall},
        {"sync", &row->on_sync},    {"net", &row->on_net},        {"gc", &row->on_gc},
    };
    row->file = profile->file;
    row->goroutines += trace_value(facts, profile, sample, "count");
    for (size_t i = 0; i < COUNT_OF(activities); i++)
        *activities[i].average +=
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

static const struct schema_column totals_columns[] = {
    COLUMN(activity_row, covered, TYPE_DURATION, "how long the traces ran"),
    COLUMN(activity_row, goroutines, TYPE_NUMBER, "how many goroutines were seen, counted anew in each trace"),
    COLUMN(activity_row, running, TYPE_NUMBER, "how many run on average, which is the processors in use"),
    COLUMN(activity_row, runnable, TYPE_NUMBER, "how many wait for a processor on average"),
    COLUMN(activity_row, in_syscall, TYPE_NUMBER, "how many are in a system call on average"),
    COLUMN(activity_row, on_sync, TYPE_NUMBER, "how many wait for a lock or a channel on average"),
    COLUMN(activity_row, on_net, TYPE_NUMBER, "how many wait for the network on average"),
    COLUMN(activity_row, on_gc, TYPE_NUMBER, "how many wait for the garbage collector on average"),
    COLUMN(activity_row, file, TYPE_TEXT, "the last trace's file"),
    COLUMN(activity_row, delay, TYPE_SECONDS, "the mean wait for a processor"),
    COLUMN(activity_row, assisting, TYPE_NUMBER, "how many are made to help the garbage collector on average"),
    COLUMN(activity_row, paused, TYPE_SHARE, "the share of the time in which the world is stopped"),
    {0},
};

const struct fact_table trace_totals_table = {
    .schema = {"trace.totals", "what the goroutines in Go's execution traces do, as one row",
               sizeof(struct activity_row), totals_columns},
    .make = make_totals,
    .from_profiles = true,
};
