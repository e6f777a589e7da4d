/* What happens how often and for how long in a Go execution trace, each by the own function that is nearest to it. */
#include <math.h>

#include "base/interner.h"
#include "base/timestamp.h"
#include "facts/stacks/blame.h"
#include "facts/stacks/stops.h"
#include "facts/tables/tables.h"
#include "facts/tables/trace.h"

enum { MOST_ROWS = 10 };

struct site_row {
    const char *site, *function, *operation, *detail, *call, *file;
    bool own, request;
    double count, rate, time, mean, average, share, covered;
    struct texts stack;
    function_id id;
    weighted_list stacks;
};

/* What keeps apart the rows of one function. */
static const char *detail_of(struct facts *facts, enum profile_kind kind, struct sample sample, struct stop stop) {
    if (kind == PROFILE_SYSCALL)
        return stop.wait == &stops_running ? "system call" : stop.wait->name;
    const char *label =
        pool_label_text(facts->pool, sample.labels, kind == PROFILE_SPAWN ? LABEL_STARTS : LABEL_REASON);
    return label ? label : "";
}

struct sites {
    struct interner *keys;
    VEC(struct site_row) rows;
    double total;
};

static void add_sample(struct facts *facts, const struct profile *profile, size_t index, struct sites *sites) {
    struct sample sample = profile->samples.items[index];
    double count = trace_value(facts, profile, index, profile->kind == PROFILE_SPAWN ? "started" : "contentions");
    double time = trace_value(facts, profile, index, "delay") / SECOND;
    if (count <= 0)
        return;
    struct stop stop = stops_find(facts->code, facts->roles, sample.stack, NULL);
    const char *detail = detail_of(facts, profile->kind, sample, stop);
    /* The garbage collector stops the world from wherever it happens to be. */
    function_id site = profile->kind == PROFILE_PAUSE && bytes_starts_with(bytes_of(detail), "GC ") ? 0 : stop.site;
    uintptr_t key[] = {site, (uintptr_t)detail};
    struct site_row *row = vec_at(&sites->rows, interner_add(sites->keys, KEY_OF(key)));
    row->id = site;
    row->site = facts_name(facts, site);
    row->detail = detail;
    row->file = profile->file;
    row->count += count;
    row->time += time;
    double weight = profile->kind == PROFILE_SPAWN ? count : time;
    row->share += weight;
    sites->total += weight;
    if (site && weight > 0)
        vec_push(&row->stacks, (struct weighted){sample.stack, weight});
}

static int heaviest_first(const void *left, const void *right) {
    const struct site_row *a = left;
    const struct site_row *b = right;
    int order = COMPARE(b->share, a->share);
    order = order ? order : strcmp(a->site ? a->site : "", b->site ? b->site : "");
    return order ? order : strcmp(a->detail, b->detail);
}

static void describe(struct facts *facts, struct site_row *row, double total, double covered) {
    row->covered = covered;
    row->share = total > 0 ? row->share / total : 0;
    row->rate = row->count / covered;
    row->mean = row->time / row->count;
    row->average = row->time / covered;
    row->own = code_function(facts->code, row->id)->own;
    if (row->stacks.count == 0)
        return;
    struct blame blame = blame_stacks(facts->arena, facts->graph, &row->stacks, row->id, BLAME_WAIT);
    row->function = blame.function;
    row->operation = blame.operation;
    row->request = blame.request;
    row->stack = blame.stack;
    row->call = blame.stack.count ? blame.stack.items[0] : NULL;
}

static struct rows site_rows(struct facts *facts, enum profile_kind kind) {
    AUTO_FREE profile_list profiles = trace_profiles(facts, kind);
    AUTO(interner) keys = interner_new();
    struct sites sites = {.keys = keys};
    vec_each(profile, &profiles)
        for (size_t i = 0; i < (*profile)->samples.count; i++)
            add_sample(facts, *profile, i, &sites);
    vec_sort(&sites.rows, heaviest_first);
    vec_each(row, &sites.rows) {
        if (row < sites.rows.items + MOST_ROWS)
            describe(facts, row, sites.total, trace_covered(&profiles));
        vec_free(&row->stacks);
    }
    sites.rows.count = MIN(sites.rows.count, MOST_ROWS);
    struct rows rows = profiles.count ? FACTS_ROWS(facts, &sites.rows) : trace_absent(facts);
    vec_free(&sites.rows);
    return rows;
}

static struct rows make_syscalls(struct facts *facts) {
    return site_rows(facts, PROFILE_SYSCALL);
}

static struct rows make_delays(struct facts *facts) {
    return site_rows(facts, PROFILE_SCHED);
}

static struct rows make_assists(struct facts *facts) {
    return site_rows(facts, PROFILE_ASSIST);
}

static struct rows make_pauses(struct facts *facts) {
    return site_rows(facts, PROFILE_PAUSE);
}

static struct rows make_spawns(struct facts *facts) {
    return site_rows(facts, PROFILE_SPAWN);
}

#define SITE_COLUMNS \
    COLUMN(site_row, site, TYPE_FUNCTION, "the application's innermost function; else the outermost of any"), \
        COLUMN(site_row, function, TYPE_FUNCTION, "the innermost one that is no shared helper"), \
        COLUMN(site_row, operation, TYPE_FUNCTION, "the handler, job or loop that leads there"), \
        COLUMN(site_row, own, TYPE_BOOLEAN, "whether the site is the application's"), \
        COLUMN(site_row, request, TYPE_BOOLEAN, "whether it serves a request"), \
        COLUMN(site_row, count, TYPE_NUMBER, "how often it happened"), \
        COLUMN(site_row, rate, TYPE_RATE, "the same each second"), \
        COLUMN(site_row, share, TYPE_SHARE, "its share of the table"), \
        COLUMN(site_row, covered, TYPE_DURATION, "how long the traces ran"), \
        COLUMN(site_row, stack, TYPE_STACK, "its heaviest stack"), \
        COLUMN(site_row, file, TYPE_TEXT, "the last trace's file")
#define TIME_COLUMNS \
    COLUMN(site_row, time, TYPE_SECONDS, "the time that it took in all"), \
        COLUMN(site_row, mean, TYPE_SECONDS, "the time that it took on average"), \
        COLUMN(site_row, average, TYPE_NUMBER, "how many are under way on average")
#define DETAIL_COLUMN(name, type, meaning) \
    { name, type, offsetof(struct site_row, detail), meaning }

static const struct schema_column syscall_columns[] = {
    SITE_COLUMNS,
    TIME_COLUMNS,
    DETAIL_COLUMN("wait", TYPE_TEXT, "what the calls wait for, as `frames.waits` names it"),
    COLUMN(site_row, call, TYPE_FUNCTION, "the function that makes the call"),
    {0},
};
static const struct schema_column timed_columns[] = {SITE_COLUMNS, TIME_COLUMNS, {0}};
static const struct schema_column pause_columns[] = {
    SITE_COLUMNS, TIME_COLUMNS, DETAIL_COLUMN("reason", TYPE_TEXT, "why, in the runtime's words"), {0}};
static const struct schema_column spawn_columns[] = {
    SITE_COLUMNS, DETAIL_COLUMN("starts", TYPE_FUNCTION, "the new goroutines' function"), {0}};

#define SITE_TABLE(name, about, columns, make) \
    { {name, about, sizeof(struct site_row), columns}, make, true }

const struct fact_table trace_syscalls_table =
    SITE_TABLE("trace.syscalls", "system calls in the traces, most time first", syscall_columns, make_syscalls);
const struct fact_table trace_delays_table = SITE_TABLE(
    "trace.delays", "waits for a processor, by who was preempted or woke the waiter", timed_columns, make_delays);
const struct fact_table trace_assists_table =
    SITE_TABLE("trace.assists", "where allocating means helping the garbage collector", timed_columns, make_assists);
const struct fact_table trace_pauses_table =
    SITE_TABLE("trace.pauses", "stops of the world, by reason and by who asked", pause_columns, make_pauses);
const struct fact_table trace_spawns_table =
    SITE_TABLE("trace.spawns", "where goroutines are started, most first", spawn_columns, make_spawns);
