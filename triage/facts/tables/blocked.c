/* A native process's blocked time and its disk I/O, each by the own function that is nearest to it. */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/history.h"
#include "facts/stacks/blame.h"
#include "facts/stacks/stops.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 50 };

struct site_row {
    const char *function, *operation, *wait, *path, *file;
    double time, covered, waiting, bytes, byte_rate, calls, call_rate;
    struct texts stack;
    const struct history_group *group;
};

static double sum_of(struct numbers numbers) {
    double sum = 0;
    for (size_t i = 0; i < numbers.count; i++)
        sum += numbers.items[i];
    return sum;
}

/* What `values`, another sample type of the same profiles, has for the group's stacks. */
static double group_sum(const struct history *values, const struct history_group *group) {
    double sum = 0;
    for (size_t i = 0; i < group->count; i++)
        sum += sum_of((struct numbers){history_values(values, group->members[i]), values->length});
    return sum;
}

/* The file that the group's stacks name in the most calls. */
static const char *busiest_path(struct facts *facts, const struct history *history, const struct history_group *group) {
    AUTO_FREE bool *member = xcalloc(pool_stack_count(facts->pool), sizeof *member);
    for (size_t i = 0; i < group->count; i++)
        member[history->stacks[group->members[i]]] = true;
    AUTO(interner) paths = interner_new();
    AUTO_VEC(double) calls = {0};
    const char *busiest = NULL;
    double most = 0;
    for (size_t at = 0; at < history->length; at++) {
        const struct profile *profile = history->profiles[at];
        for (size_t i = 0; i < profile->samples.count; i++) {
            struct sample sample = profile->samples.items[i];
            const char *path = member[sample.stack] ? pool_label_text(facts->pool, sample.labels, LABEL_FILE) : NULL;
            if (!path)
                continue;
            double sum = *vec_at(&calls, interner_add(paths, bytes_of(path))) += (double)profile_values(profile, i)[0];
            busiest = sum > most ? path : busiest;
            most = fmax(most, sum);
        }
    }
    return busiest;
}

static int heaviest_first(const void *left, const void *right) {
    const struct site_row *a = left;
    const struct site_row *b = right;
    int order = COMPARE(sum_of(b->group->sums), sum_of(a->group->sums));
    order = order ? order : COMPARE(b->time, a->time);
    order = order ? order : strcmp(a->function, b->function);
    return order ? order : strcmp(a->wait, b->wait);
}

static void describe(struct facts *facts, const struct history *history, const struct history *times,
                     struct site_row *row) {
    AUTO_FREE weighted_list stacks = history_weights(row->bytes > 0 ? history : times, row->group, false);
    struct blame blame = blame_stacks(facts->arena, facts->graph, &stacks, 0, BLAME_WAIT);
    for (size_t at = 0; at < history->length; at++)
        row->covered += timestamp_seconds(history->profiles[at]->duration);
    row->covered = row->covered > 0 ? row->covered : NAN;
    row->waiting = row->time / row->covered;
    row->byte_rate = row->bytes / row->covered;
    row->call_rate = row->calls / row->covered;
    row->operation = blame.operation;
    row->stack = blame.stack;
    row->path = busiest_path(facts, history, row->group);
    row->file = history->profiles[history->length - 1]->file;
}

/* A sample type that the profiles lack counts as zero. */
static struct rows site_rows(struct facts *facts, const profile_list *profiles, const char *time_type) {
    struct history history = history_of(facts, profiles, NULL);
    struct history times = history_of(facts, profiles, time_type);
    struct history bytes = history_of(facts, profiles, "io_bytes");
    struct history calls = history_of(facts, profiles, "calls");
    AUTO_FREE struct stop *stops = xcalloc(history.count, sizeof *stops);
    AUTO_FREE uint64_t *keys = xcalloc(history.count, sizeof *keys);
    for (size_t i = 0; i < history.count; i++) {
        stops[i] = stops_find(facts->code, facts->roles, history.stacks[i], NULL);
        keys[i] = (uint64_t)stops[i].wait->number << 32 | stops[i].site;
    }
    size_t count = 0;
    const struct history_group *groups = history_groups(facts, &history, keys, &count);
    AUTO_VEC(struct site_row) rows = {0};
    for (const struct history_group *group = groups; group < groups + count; group++) {
        const struct stop *stop = &stops[group->members[0]];
        vec_push(&rows, (struct site_row){.function = code_function(facts->code, stop->site)->name,
                                          .wait = stop->wait->name,
                                          .time = group_sum(&times, group) / SECOND,
                                          .bytes = group_sum(&bytes, group),
                                          .calls = group_sum(&calls, group),
                                          .group = group});
    }
    vec_sort(&rows, heaviest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    vec_each(row, &rows)
        describe(facts, &history, &times, row);
    return FACTS_ROWS(facts, &rows);
}

static struct rows make_blocked(struct facts *facts) {
    AUTO_FREE profile_list profiles = history_profiles(facts, PROFILE_OFFCPU, PROFILE_WINDOW, "off_cpu");
    return profiles.count ? site_rows(facts, &profiles, "off_cpu") : facts_absent(facts, "offcpu", "blocked time");
}

static struct rows make_io(struct facts *facts) {
    AUTO_FREE profile_list profiles = history_profiles(facts, PROFILE_IO, PROFILE_WINDOW, "io_bytes");
    return profiles.count ? site_rows(facts, &profiles, "io_time") : facts_absent(facts, "io", "disk I/O profile");
}

#define SITE_COLUMNS \
    COLUMN(site_row, function, TYPE_FUNCTION, "the application's innermost function"), \
        COLUMN(site_row, operation, TYPE_FUNCTION, "the handler, job or loop that leads there"), \
        COLUMN(site_row, time, TYPE_SECONDS, "the time that threads spend there"), \
        COLUMN(site_row, covered, TYPE_DURATION, "over how long that was measured"), \
        COLUMN(site_row, waiting, TYPE_NUMBER, "how many threads are there on average"), \
        COLUMN(site_row, path, TYPE_TEXT, "the file that it uses most"), \
        COLUMN(site_row, stack, TYPE_STACK, "its heaviest stack"), \
        COLUMN(site_row, file, TYPE_TEXT, "the last such profile's file")

static const struct schema_column blocked_columns[] = {
    SITE_COLUMNS,
    COLUMN(site_row, wait, TYPE_TEXT, "what they wait for, as `frames.waits` names it"),
    {0},
};

static const struct schema_column io_columns[] = {
    SITE_COLUMNS,
    COLUMN(site_row, bytes, TYPE_BYTES, "what it reads and writes"),
    COLUMN(site_row, byte_rate, TYPE_BYTE_RATE, "the same each second"),
    COLUMN(site_row, call_rate, TYPE_RATE, "its reads, writes and syncs each second"),
    {0},
};

const struct fact_table blocked_sites_table = {
    {"blocked.sites", "threads' blocked time, by function and wait", sizeof(struct site_row), blocked_columns},
    make_blocked,
    true};
const struct fact_table io_sites_table = {
    {"io.sites", "disk I/O by function, most bytes first", sizeof(struct site_row), io_columns}, make_io, true};
