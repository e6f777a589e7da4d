/* The count and duration of a Go execution trace's events, grouped by the innermost application function. */
#include "facts/stacks/wait_site.h"
#include "facts/tables/tables.h"
#include "facts/tables/timed_sites.h"
#include "facts/tables/trace.h"

static const char *label_reason(const struct profile *profile, labels_id labels) {
    return pool_label_text(profile->pool, labels, profile->kind == PROFILE_SPAWN ? LABEL_STARTS : LABEL_REASON);
}

static struct site_group_key by_syscall(struct facts *facts, struct stack_history_entry entry) {
    struct site_group_key key = timed_sites_by_wait(facts, entry);
    if (key.detail == wait_running.name)
        key.detail = "system call";
    return key;
}

static struct site_group_key by_label(struct facts *facts, struct stack_history_entry entry) {
    struct site_group_key key = timed_sites_by_wait(facts, entry);
    key.detail = entry.label ? entry.label : "";
    return key;
}

/* The garbage collector stops the world from an arbitrary stack, so its pauses have no site. */
static struct site_group_key by_pause(struct facts *facts, struct stack_history_entry entry) {
    struct site_group_key key = by_label(facts, entry);
    if (bytes_starts_with(bytes_of(key.detail), "GC ")) {
        key.group = 0;
        key.function = 0;
    }
    return key;
}

typedef struct site_group_key site_key_fn(struct facts *facts, struct stack_history_entry entry);

static struct sites find_sites(struct facts *facts, const profile_list *profiles, const struct fact_table *table,
                               site_key_fn *key_of) {
    bool spawns = profiles->items[0]->kind == PROFILE_SPAWN;
    return timed_sites_find(facts, (struct timed_query){.profiles = profiles,
                                                        .amount_type = spawns ? "started" : "delay",
                                                        .time_type = "delay",
                                                        .count_type = spawns ? "started" : "contentions",
                                                        .label_of = label_reason,
                                                        .key_of = key_of,
                                                        .purpose = PURPOSE_WAIT,
                                                        .schema = &table->schema});
}

/* For a site whose stacks say nothing about its cause. */
static void clear_stack_columns(struct profile_site *site) {
    sites_find_culprit(site);
    site->culprit = (struct culprit){0};
    site->is_request = false;
    site->is_truncated = false;
    site->has_operations = true;
}

static struct rows trace_rows(struct facts *facts, enum profile_kind kind, const struct fact_table *table,
                              site_key_fn *key_of) {
    AUTO_FREE profile_list profiles = trace_profiles(facts, kind);
    if (profiles.count == 0)
        return trace_absent(facts);
    struct sites sites = find_sites(facts, &profiles, table, key_of);
    for (size_t i = 0; i < sites.count; i++) {
        struct profile_site *site = sites_row(sites, i);
        if (!site->function)
            clear_stack_columns(site);
    }
    return sites_rows(sites);
}

static struct rows make_syscalls(struct facts *facts) {
    return trace_rows(facts, PROFILE_SYSCALL, &trace_syscalls_table, by_syscall);
}

static struct rows make_waits(struct facts *facts) {
    AUTO_FREE profile_list profiles = trace_profiles(facts, PROFILE_SYNC);
    if (profiles.count == 0)
        return trace_absent(facts);
    AUTO_FREE profile_list on_network = trace_profiles(facts, PROFILE_NET);
    size_t traces = profiles.count;
    vec_each(profile, &on_network)
        vec_push(&profiles, *profile);
    struct sites sites = find_sites(facts, &profiles, &trace_waits_table, timed_sites_by_wait);
    /* Each trace gave two profiles, so its duration was counted twice. */
    double repeats = (double)profiles.count / (double)traces;
    for (size_t i = 0; i < sites.count; i++) {
        struct timed_site *row = sites_row(sites, i);
        row->covered /= repeats;
        row->count_rate *= repeats;
        row->average *= repeats;
    }
    return sites_rows(sites);
}

static struct rows make_delays(struct facts *facts) {
    return trace_rows(facts, PROFILE_SCHED, &trace_delays_table, by_label);
}

static struct rows make_assists(struct facts *facts) {
    return trace_rows(facts, PROFILE_ASSIST, &trace_assists_table, by_label);
}

static struct rows make_pauses(struct facts *facts) {
    return trace_rows(facts, PROFILE_PAUSE, &trace_pauses_table, by_pause);
}

static struct rows make_spawns(struct facts *facts) {
    return trace_rows(facts, PROFILE_SPAWN, &trace_spawns_table, by_label);
}

#define COUNT_COLUMNS \
    SITE_FUNCTION_COLUMN, TIMED_COLUMNS, COLUMN(timed_site, count, TYPE_NUMBER, "how often it happened"), \
        TIMED_COLUMN("rate", count_rate, TYPE_RATE, "the same each second")
#define TIME_COLUMNS \
    COUNT_COLUMNS, COLUMN(timed_site, time, TYPE_SECONDS, "the time that it took in all"), \
        COLUMN(timed_site, mean, TYPE_SECONDS, "the time that it took on average"), \
        COLUMN(timed_site, average, TYPE_NUMBER, "how many are under way on average")

static const struct schema_column syscall_columns[] = {
    TIME_COLUMNS,
    SITE_COLUMN("wait", detail, TYPE_TEXT, "what the calls wait for, as `frames.waits` names it"),
    AFTER_CULPRIT_COLUMN(timed_site, call, TYPE_FUNCTION, "the function that makes the call"),
    {0},
};
static const struct schema_column time_columns[] = {TIME_COLUMNS, {0}};
static const struct schema_column pause_columns[] = {
    TIME_COLUMNS, SITE_COLUMN("reason", detail, TYPE_TEXT, "why, in the runtime's words"), {0}};
static const struct schema_column spawn_columns[] = {
    COUNT_COLUMNS, SITE_COLUMN("starts", detail, TYPE_FUNCTION, "the new goroutines' function"), {0}};

const struct fact_table trace_syscalls_table =
    TIMED_TABLE("trace.syscalls", "system calls in the traces, most time first", syscall_columns, make_syscalls);
const struct fact_table trace_waits_table = TIMED_TABLE(
    "trace.waits", "waits for the network, channels and locks that ended in a trace", syscall_columns, make_waits);
const struct fact_table trace_delays_table = TIMED_TABLE(
    "trace.delays", "waits for a processor, by who was preempted or woke the waiter", time_columns, make_delays);
const struct fact_table trace_assists_table =
    TIMED_TABLE("trace.assists", "where allocating means helping the garbage collector", time_columns, make_assists);
const struct fact_table trace_pauses_table =
    TIMED_TABLE("trace.pauses", "stops of the world, by reason and by who asked", pause_columns, make_pauses);
const struct fact_table trace_spawns_table =
    TIMED_TABLE("trace.spawns", "where goroutines are started, most first", spawn_columns, make_spawns);
