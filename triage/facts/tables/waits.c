/* Goroutines and threads, grouped by where they wait. */

#include <math.h>

#include "base/interner.h"
#include "facts/tables/tables.h"
#include "facts/tables/wait_row.h"

struct thread_summary_row {
    struct trend trend;
    bool growing;
    struct numbers counts;
    double snapshots, total;
    const char *file;
    struct stack_history history;
};

static struct thread_summary_row *summarize(struct facts *facts, enum profile_kind kind) {
    AUTO_FREE profile_list profiles = stack_history_profiles(facts, kind, PROFILE_SNAPSHOT, NULL);
    if (profiles.count == 0)
        return NULL;
    const struct profile *last = *vec_last(&profiles);
    struct thread_summary_row *row = arena_one(facts->arena, struct thread_summary_row);
    row->history = stack_history_build(facts, &profiles, NULL, wait_site_state);
    row->counts = stack_history_totals(facts, &row->history);
    row->trend = trend_of(row->history.times, row->counts);
    row->growing = trend_is_growing(&row->trend, &facts->weights->trend);
    row->snapshots = (double)profiles.count;
    row->total = (double)profile_total(last, last->default_type);
    row->file = last->file;
    return row;
}

/* Readers queue behind a writer, so the writers' heaviest stack gets its own columns. */
static void describe_lock(struct facts *facts, const struct stack_history *history, const struct wait_site *waits,
                          struct wait_row *row) {
    struct weighted_stack writer = {0};
    double readers = 0;
    double all = 0;
    for (size_t i = 0; i < row->site.member_count; i++) {
        uint32_t member = row->site.members[i];
        struct weighted_stack stack = {history->entries[member].stack, stack_history_sum(history, member)};
        all += stack.weight;
        if (waits[member].wait->class == WAIT_READ_LOCK)
            readers += stack.weight;
        if (waits[member].wait->class != WAIT_WRITE_LOCK)
            continue;
        if (!row->writer || stack_set_prefers(facts->frames, &stack, &writer)) {
            writer = stack;
            row->writer = facts_function_name(facts, waits[member].function);
            row->writer_stack = frames_names(facts->frames, stack.stack);
        }
    }
    row->readers = all > 0 ? readers / all : 0;
}

static void describe(struct facts *facts, const struct thread_summary_row *summary, const struct wait_site *waits,
                     struct wait_row *row) {
    struct profile_site *site = &row->site;
    sites_find_culprit(row);
    uint32_t typical = site->members[0];
    for (size_t i = 0; i < site->member_count; i++)
        if (summary->history.entries[site->members[i]].stack == site->culprit.typical)
            typical = site->members[i];
    const struct wait_reason *wait = waits[typical].wait;
    const struct app_stack *stack = frames_app_stack(facts->frames, site->culprit.typical);
    const struct function_info *function = frames_function(facts->frames, site->function);
    row->wait = wait->name;
    row->work = frames_stack_work(facts->frames, site->culprit.typical, &(function_id){0});
    row->lock = wait_is_lock(wait);
    row->pool = wait->class == WAIT_POOL;
    row->brief = wait_is_brief(wait);
    row->resting = wait->class == WAIT_REST;
    row->idle = thread_snapshot_is_idle(facts->callgraph, site->culprit.typical, wait);
    row->echo = roles_has(function->roles, ROLE_ECHO);
    row->long_poll = roles_has(stack->roles, ROLE_LONG_POLL);
    row->cleanup = roles_has(stack->roles, ROLE_CLEANUP);
    row->test = roles_has(stack->roles, ROLE_TEST);
    row->depth = (double)stack->count;
    site->share = summary->total > 0 ? site->amount / summary->total : 0;
    if (row->lock && function->is_app)
        site->culprit.function = function->name;
    if (row->lock)
        describe_lock(facts, &summary->history, waits, row);
}

static void count_entries(struct facts *facts, const struct stack_history *history, const struct wait_rows *rows) {
    AUTO_FREE double *by_entry = xcalloc(pool_function_count(facts->pool), sizeof *by_entry);
    for (size_t i = 0; i < history->entry_count; i++) {
        function_id entry = frames_app_stack(facts->frames, history->entries[i].stack)->entry;
        by_entry[entry] += stack_history_values(history, i)[history->profile_count - 1];
    }
    for (struct wait_row *row = rows->items; row < rows->items + rows->count; row++) {
        function_id entry = frames_app_stack(facts->frames, row->site.culprit.typical)->entry;
        row->entry_count = entry ? by_entry[entry] : NAN;
    }
}

static struct rows group_rows(struct facts *facts, const struct thread_summary_row *summary) {
    const struct stack_history *history = &summary->history;
    AUTO_FREE struct wait_site *waits = xcalloc(history->entry_count, sizeof *waits);
    AUTO_FREE struct site_group_key *keys = xcalloc(history->entry_count, sizeof *keys);
    for (size_t i = 0; i < history->entry_count; i++) {
        waits[i] = wait_site_find(facts->frames, history->entries[i].stack, history->entries[i].label);
        keys[i] = (struct site_group_key){.group = waits[i].group, .function = waits[i].function};
        if (!wait_is_lock(waits[i].wait))
            keys[i].detail = waits[i].wait->name;
    }
    struct site_query query = {.history = history,
                               .keys = keys,
                               .amount = AMOUNT_LEVEL,
                               .purpose = PURPOSE_WAIT,
                               .schema = &waits_table.schema};
    struct sites sites = sites_find(facts, query);
    AUTO(interner) groups = interner_new();
    struct wait_rows rows = {sites_row(sites, 0), sites.count, groups};
    for (struct wait_row *row = rows.items; row < rows.items + rows.count; row++) {
        interner_add(groups, KEY_OF(row->site.group));
        describe(facts, summary, waits, row);
        row->leaked = history->profiles[0]->kind == PROFILE_GOROUTINE_LEAK ? row->site.amount : 0;
    }
    count_entries(facts, history, &rows);
    wait_graphs_add(facts, history, &rows);
    wait_handles_add(facts, &rows);
    return sites_rows(sites);
}

static struct rows make_goroutines(struct facts *facts) {
    const struct thread_summary_row *row = summarize(facts, PROFILE_GOROUTINE);
    if (!row)
        return facts_absent(facts, "goroutine", "goroutine profile");
    return (struct rows){row, 1, NULL};
}

static struct rows make_groups(struct facts *facts) {
    const struct rows *summary = facts_rows(facts, &goroutines_table.schema);
    if (!summary->items)
        return *summary;
    return group_rows(facts, summary->items);
}

static struct rows make_growth(struct facts *facts) {
    const struct thread_summary_row *summary = facts_rows(facts, &goroutines_table.schema)->items;
    if (summary && summary->snapshots < 3)
        return facts_missing(facts, "needs three goroutine snapshots; the bundle has %s",
                             summary->snapshots == 1 ? "one" : "two");
    if (summary && isnan(summary->trend.rate))
        return facts_missing(facts, "the goroutine profiles don't say when they were taken");
    return *facts_rows(facts, &goroutines_groups_table.schema);
}

static struct rows make_leaked(struct facts *facts) {
    const struct thread_summary_row *leaked = summarize(facts, PROFILE_GOROUTINE_LEAK);
    if (leaked)
        return group_rows(facts, leaked);
    const struct rows *groups = facts_rows(facts, &goroutines_groups_table.schema);
    AUTO_VEC(struct wait_row) marked = {0};
    const struct wait_row *rows = groups->items;
    for (size_t i = 0; i < groups->count; i++)
        if (rows[i].leaked > 0)
            vec_push(&marked, rows[i]);
    if (marked.count == 0)
        return facts_missing(facts, "no goroutineleak profile");
    return FACTS_ROWS(facts, &marked);
}

static struct rows make_threads(struct facts *facts) {
    const struct thread_summary_row *threads = summarize(facts, PROFILE_THREAD);
    if (!threads)
        return facts_absent(facts, "thread", "thread snapshot");
    return group_rows(facts, threads);
}

static struct rows make_waits(struct facts *facts) {
    if (facts_number(facts, &target_table, "native") > 0)
        return *facts_rows(facts, &threads_groups_table.schema);
    return *facts_rows(facts, &goroutines_groups_table.schema);
}

static const struct schema_column summary_columns[] = {
    TREND_COLUMNS(thread_summary_row, TYPE_NUMBER, TYPE_RATE, "the service's goroutines"),
    COLUMN(thread_summary_row, counts, TYPE_NUMBERS, "the service's goroutines in each snapshot"),
    COLUMN(thread_summary_row, total, TYPE_NUMBER, "all goroutines in the last snapshot, with the capture's own"),
    COLUMN(thread_summary_row, snapshots, TYPE_NUMBER, "how many goroutine snapshots there are"),
    COLUMN(thread_summary_row, file, TYPE_TEXT, "the last goroutine profile's file"),
    {0},
};

static const struct schema_column columns[] = {
    SITE_FUNCTION_COLUMN,
    SITE_COLUMNS,
    COLUMN(wait_row, wait, TYPE_TEXT, "what they wait for, as `frames.waits` names it; or running"),
    COLUMN(wait_row, work, TYPE_TEXT, "the kind of work that they wait in, as `frames.work` names it"),
    COLUMN(wait_row, lock, TYPE_BOOLEAN, "whether that is a lock. All who wait for one type's locks are one group"),
    COLUMN(wait_row, pool, TYPE_BOOLEAN, "whether it is a pool or a limiter"),
    COLUMN(wait_row, brief, TYPE_BOOLEAN, "whether such a wait should be brief"),
    COLUMN(wait_row, resting, TYPE_BOOLEAN, "whether it is how threads wait for something to do"),
    COLUMN(wait_row, idle, TYPE_BOOLEAN, "whether they wait for work, in or just below their own loop"),
    COLUMN(wait_row, echo, TYPE_BOOLEAN, "whether they only accompany other goroutines"),
    COLUMN(wait_row, long_poll, TYPE_BOOLEAN, "whether they are under a watch or a stream, which may wait long"),
    COLUMN(wait_row, cleanup, TYPE_BOOLEAN, "whether they are under a Close, a Stop or the like"),
    COLUMN(wait_row, test, TYPE_BOOLEAN, "whether they run a test"),
    COLUMN(wait_row, depth, TYPE_NUMBER, "how many application frames their stack has"),
    OPERATION_COLUMN(operations, TYPE_NUMBER, "how many handlers, jobs or loops lead there"),
    CULPRIT_COLUMN("entry", entry, TYPE_FUNCTION, "where a framework starts on their requests"),
    COLUMN(wait_row, entry_count, TYPE_NUMBER, "all that are under that, in the last snapshot"),
    TREND_COLUMNS(profile_site, TYPE_NUMBER, TYPE_RATE, "their number"),
    SITE_COLUMN("counts", series, TYPE_NUMBERS, "their number in each snapshot"),
    SITE_COLUMN("share", share, TYPE_SHARE, "their share of all in the last snapshot"),
    COLUMN(wait_row, waited, TYPE_DURATION, "the longest wait, which takes a dump or several thread snapshots"),
    COLUMN(wait_row, minutes, TYPE_NUMBER, "the same in whole minutes"),
    COLUMN(wait_row, stuck, TYPE_NUMBER, "how many have waited long enough to show: in Go, a minute or more"),
    COLUMN(wait_row, stuck_in, TYPE_STACK, "the functions in which those wait"),
    COLUMN(wait_row, leaked, TYPE_NUMBER, "how many Go has proved can never wake"),
    COLUMN(wait_row, process_age, TYPE_DURATION, "the longest wait of an idle thread in another group"),
    COLUMN(wait_row, age_spread, TYPE_SHARE, "how evenly their waits are spread, from none to the longest"),
    COLUMN(wait_row, id_spread, TYPE_SHARE, "how evenly their ids are spread, up to the dump's highest"),
    COLUMN(wait_row, creator, TYPE_FUNCTION, "the function that started most of them, which takes a dump"),
    COLUMN(wait_row, for_request, TYPE_BOOLEAN, "whether a dump shows that a request still under way started them"),
    COLUMN(wait_row, starter, TYPE_FUNCTION, "the application's function behind that: it, or where its goroutine is"),
    COLUMN(wait_row, handle, TYPE_TEXT, "the library handle that they keep, as `frames.handles` names it"),
    COLUMN(wait_row, opener, TYPE_FUNCTION, "the application's function that opens most such handles"),
    COLUMN(wait_row, opener_share, TYPE_SHARE, "its share of the live heap, or else the samples, of opening them"),
    COLUMN(wait_row, readers, TYPE_SHARE, "the share of them that wait to read-lock"),
    COLUMN(wait_row, writer, TYPE_FUNCTION, "where a writer waits for a lock that readers share"),
    COLUMN(wait_row, writer_stack, TYPE_STACK, "that writer's stack"),
    COLUMN(wait_row, locks, TYPE_NUMBER, "how many different locks they are known to wait for"),
    COLUMN(wait_row, thread, TYPE_TEXT, "the id and name of the one that has waited longest"),
    COLUMN(wait_row, holder, TYPE_FUNCTION, "the function that has what they wait for"),
    COLUMN(wait_row, holder_culprit, TYPE_FUNCTION, "the application's function to blame for that"),
    COLUMN(wait_row, holder_edge, TYPE_TEXT, "how the holder is known: observed, profiled or inferred"),
    COLUMN(wait_row, holder_certain, TYPE_BOOLEAN, "whether that function is known to take the lock"),
    COLUMN(wait_row, holder_why, TYPE_TEXT, "the score that chose it; only in `rules explain`"),
    COLUMN(wait_row, holder_thread, TYPE_TEXT, "the holder's id and name"),
    COLUMN(wait_row, holder_presence, TYPE_SHARE, "the share of the snapshots with waiters that show this holder"),
    COLUMN(wait_row, holder_count, TYPE_NUMBER, "how many threads wait where the holder does, at most"),
    COLUMN(wait_row, holder_wait, TYPE_TEXT, "what the holder waits for; or running"),
    COLUMN(wait_row, holder_waits_at, TYPE_FUNCTION, "where it does"),
    COLUMN(wait_row, holder_waited, TYPE_DURATION, "for how long it has"),
    COLUMN(wait_row, holder_idle, TYPE_BOOLEAN, "whether the holder waits for work in its own loop"),
    COLUMN(wait_row, holder_stack, TYPE_STACK, "the holder's stack"),
    COLUMN(wait_row, next_stack, TYPE_STACK, "the stack of the other thread that the holder waits for"),
    COLUMN(wait_row, next_waits_at, TYPE_FUNCTION, "where that thread waits"),
    COLUMN(wait_row, blockers, TYPE_STACK, "where each thread waits along the chain of holders, and what it holds in"),
    COLUMN(wait_row, holder_gone, TYPE_BOOLEAN, "whether the runtime names a holder that has ended"),
    COLUMN(wait_row, could_be_held, TYPE_BOOLEAN, "whether any thread could be the holder"),
    COLUMN(wait_row, unsearched, TYPE_BOOLEAN, "whether `max_holder_checks` was used up before their turn"),
    COLUMN(wait_row, cycle, TYPE_NUMBER, "how many threads wait for each other in a cycle, with the holder; or 0"),
    COLUMN(wait_row, cycle_edge, TYPE_TEXT, "how that cycle's least sure edge is known"),
    COLUMN(wait_row, cycle_of_locks, TYPE_BOOLEAN, "whether all in it wait for locks"),
    COLUMN(wait_row, cycle_snapshots, TYPE_NUMBER, "how many of the last snapshots in a row show a cycle"),
    {0},
};

#define WAIT_TABLE(name, about, make_rows) \
    { .schema = {name, about, sizeof(struct wait_row), columns}, .make = make_rows, .from_profiles = true }

const struct fact_table goroutines_table = {
    .schema = {"goroutines", "the goroutine profiles together", sizeof(struct thread_summary_row), summary_columns},
    .make = make_goroutines,
    .from_profiles = true,
};
const struct fact_table waits_table =
    WAIT_TABLE("waits", "goroutines, or else threads, by where they wait, most first", make_waits);
const struct fact_table goroutines_groups_table = WAIT_TABLE("goroutines.groups", "waits, for Go alone", make_groups);
const struct fact_table goroutines_growth_table =
    WAIT_TABLE("goroutines.growth", "goroutines.groups where there is a trend to judge", make_growth);
const struct fact_table goroutines_leaked_table =
    WAIT_TABLE("goroutines.leaked", "goroutines that Go has proved can never wake", make_leaked);
const struct fact_table threads_groups_table =
    WAIT_TABLE("threads.groups", "waits, for native, .NET and Java threads alone", make_threads);
