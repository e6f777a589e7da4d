/* Goroutines, grouped by where they wait. */
#include "facts/tables/goroutines.h"

#include <math.h>

#include "base/interner.h"
#include "facts/stacks/blame.h"
#include "facts/tables/tables.h"

enum { MOST_ROWS = 500 };

static struct stop *find_stops(struct facts *facts, const struct history *history) {
    AUTO_FREE const char **states = xcalloc(pool_stack_count(facts->pool), sizeof *states);
    for (size_t at = 0; at < history->length; at++) {
        vec_each(sample, &history->profiles[at]->samples) {
            const char *state =
                history->profiles[at]->dump ? pool_label_text(facts->pool, sample->labels, LABEL_STATE) : NULL;
            if (state && (!states[sample->stack] || strcmp(state, states[sample->stack]) < 0))
                states[sample->stack] = state;
        }
    }
    struct stop *stops = arena_array(facts->arena, struct stop, history->count);
    for (size_t i = 0; i < history->count; i++)
        stops[i] = stops_find(facts->code, facts->roles, history->stacks[i], states[history->stacks[i]]);
    return stops;
}

static struct goroutines_row *summarise(struct facts *facts, enum profile_kind kind) {
    AUTO_FREE profile_list profiles = history_profiles(facts, kind, PROFILE_SNAPSHOT, NULL);
    if (profiles.count == 0)
        return NULL;
    const struct profile *last = *vec_last(&profiles);
    struct goroutines_row *row = arena_one(facts->arena, struct goroutines_row);
    row->history = history_of(facts, &profiles, NULL);
    row->stops = find_stops(facts, &row->history);
    row->counts = history_totals(facts, &row->history);
    row->trend = trend_of(row->history.times, row->counts);
    row->snapshots = (double)profiles.count;
    row->total = (double)profile_total(last, last->default_type);
    row->file = last->file;
    return row;
}

static struct rows make_goroutines(struct facts *facts) {
    const struct goroutines_row *row = summarise(facts, PROFILE_GOROUTINE);
    return row ? (struct rows){row, 1, NULL} : facts_absent(facts, "goroutine", "goroutine profile");
}

static double sum_of(const struct history *history, size_t stack) {
    double sum = 0;
    for (size_t at = 0; at < history->length; at++)
        sum += history_values(history, stack)[at];
    return sum;
}

/* A lock is waited for in several places and ways. The busiest stands for them, and the writers' busiest for those. */
static const struct stop *describe_waits(struct facts *facts, const struct goroutines_row *all, struct group_row *row) {
    struct weighted busiest[2] = {{0}};
    const struct stop *stops[2] = {NULL};
    double readers = 0;
    double everyone = 0;
    for (size_t i = 0; i < row->group->count; i++) {
        uint32_t member = row->group->members[i];
        const struct stop *stop = &all->stops[member];
        struct weighted stack = {all->history.stacks[member], sum_of(&all->history, member)};
        for (size_t role = 0; role < (stop->wait->class == WAIT_WRITE_LOCK ? 2 : 1); role++) {
            if (blame_prefers(facts->code, &stack, stops[role] ? &busiest[role] : NULL)) {
                busiest[role] = stack;
                stops[role] = stop;
            }
        }
        readers += stop->wait->class == WAIT_READ_LOCK ? stack.weight : 0;
        everyone += stack.weight;
    }
    row->readers = everyone > 0 ? readers / everyone : 0;
    if (stops[1]) {
        row->writer = facts_name(facts, stops[1]->site);
        row->writer_stack = blame_names(facts->arena, facts->pool, busiest[1].stack);
    }
    return stops[0];
}

static void describe(struct facts *facts, const struct goroutines_row *all, const double *by_entry,
                     struct group_row *row) {
    const struct stop *stop = describe_waits(facts, all, row);
    if (!stop)
        return;
    const struct function *site = code_function(facts->code, stop->site);
    AUTO_FREE weighted_list stacks =
        history_weights(&all->history, row->group, row->trend.rising > 0.5 && row->trend.last > row->trend.first);
    struct blame blame = blame_stacks(facts->arena, facts->graph, &stacks, stop->site, BLAME_WAIT);
    row->site = site->name;
    row->owner = code_part(facts->code, site->owner);
    row->wait = stop->wait->name;
    row->lock = stops_is_lock(stop->wait);
    row->pool = stop->wait->class == WAIT_POOL;
    row->resting = stop->wait->class == WAIT_REST;
    row->echo = code_has_role(site->roles, ROLE_ECHO);
    row->function = row->lock && site->own ? site->name : blame.function;
    row->own = blame.operations > 0;
    row->operation = blame.operation;
    row->operations = (double)blame.operations;
    row->root = blame.root;
    row->entry = facts_name(facts, blame.entry);
    row->entry_count = blame.entry ? by_entry[blame.entry] : NAN;
    row->application = blame.application;
    row->request = blame.request;
    row->cut = blame.cut;
    row->stack = blame.stack;
}

/* Only a dump says how long goroutines have waited, and who started them. */
static void add_dump(struct facts *facts, struct group_row *rows, size_t count) {
    const struct profile *dump = NULL;
    vec_each(profile, &facts->evidence->profiles)
        dump = (*profile)->dump ? *profile : dump;
    AUTO(interner) positions = interner_new();
    AUTO_FREE double *started = xcalloc(count, sizeof *started);
    for (size_t i = 0; dump && i < count; i++) {
        interner_add(positions, KEY_OF(rows[i].group->key));
        rows[i].minutes = rows[i].stuck = 0;
    }
    for (size_t i = 0; dump && i < dump->samples.count; i++) {
        struct sample sample = dump->samples.items[i];
        struct stop stop = stops_find(facts->code, facts->roles, sample.stack,
                                      pool_label_text(facts->pool, sample.labels, LABEL_STATE));
        uint32_t position = interner_find(positions, KEY_OF(stop.queue));
        if (position >= count)
            continue;
        struct group_row *row = &rows[position];
        const struct label *minutes = pool_find_label(facts->pool, sample.labels, LABEL_MINUTES);
        const char *creator = pool_label_text(facts->pool, sample.labels, LABEL_CREATOR);
        double goroutines = (double)profile_values(dump, i)[dump->default_type];
        row->minutes = fmax(row->minutes, minutes ? (double)minutes->number : 0);
        row->stuck += minutes && minutes->number > 0 ? goroutines : 0;
        if (creator && (!row->creator || goroutines > started[position] ||
                        (goroutines == started[position] && strcmp(creator, row->creator) < 0))) {
            row->creator = creator;
            started[position] = goroutines;
        }
    }
}

/* A stuck request may have started a goroutine of its own, whose number then moves with that request's alone. */
static void find_companions(const struct history *history, struct group_row *rows, size_t count) {
    enum { MOST_COMPARED = 16 };
    for (struct group_row *row = rows; row < rows + MIN(count, MOST_COMPARED); row++)
        for (const struct group_row *larger = rows; larger < row && !row->follows; larger++)
            for (size_t i = 0; larger->request && i < larger->group->count; i++)
                if (trend_in_step(row->counts, (struct numbers){history_values(history, larger->group->members[i]),
                                                                history->length}))
                    row->follows = larger->site;
}

static int largest_first(const void *left, const void *right) {
    const struct group_row *a = left;
    const struct group_row *b = right;
    if (a->trend.most != b->trend.most)
        return COMPARE(b->trend.most, a->trend.most);
    int by_site = a->site && b->site ? strcmp(a->site, b->site) : 0;
    return by_site || !a->wait || !b->wait ? by_site : strcmp(a->wait, b->wait);
}

static struct rows group_rows(struct facts *facts, const struct goroutines_row *all) {
    const struct history *history = &all->history;
    AUTO_FREE uint64_t *keys = xcalloc(history->count, sizeof *keys);
    AUTO_FREE double *by_entry = xcalloc(pool_function_count(facts->pool), sizeof *by_entry);
    for (size_t i = 0; i < history->count; i++) {
        keys[i] = all->stops[i].queue;
        by_entry[code_trail(facts->code, history->stacks[i])->entry] += history_values(history, i)[history->length - 1];
    }
    size_t count = 0;
    const struct history_group *groups = history_groups(facts, history, keys, &count);
    AUTO_VEC(struct group_row) rows = {0};
    for (size_t i = 0; i < count; i++) {
        struct group_row *row = vec_at(&rows, i);
        const struct stop *stop = &all->stops[groups[i].members[0]];
        schema_clear_row(&goroutines_groups_table.schema, row);
        row->group = &groups[i];
        row->site = code_function(facts->code, stop->site)->name;
        row->wait = stop->wait->name;
        row->counts = groups[i].sums;
        row->trend = trend_of(history->times, row->counts);
        row->share = all->total > 0 ? row->trend.last / all->total : 0;
        row->file = all->file;
    }
    vec_sort(&rows, largest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    vec_each(row, &rows)
        describe(facts, all, by_entry, row);
    vec_sort(&rows, largest_first);
    struct group_row *kept = arena_items(facts->arena, &rows);
    add_dump(facts, kept, rows.count);
    find_companions(history, kept, rows.count);
    holders_find(facts, all, kept, rows.count);
    return (struct rows){kept, rows.count, NULL};
}

static struct rows make_groups(struct facts *facts) {
    const struct rows *summary = facts_rows(facts, &goroutines_table.schema);
    return summary->items ? group_rows(facts, summary->items) : *summary;
}

static struct rows make_growth(struct facts *facts) {
    const struct goroutines_row *all = facts_rows(facts, &goroutines_table.schema)->items;
    if (all && all->snapshots < 3)
        return facts_missing(facts, "needs three goroutine snapshots; the bundle has %s",
                             all->snapshots == 1 ? "one" : "two");
    if (all && isnan(all->trend.rate))
        return facts_missing(facts, "the goroutine profiles don't say when they were taken");
    return *facts_rows(facts, &goroutines_groups_table.schema);
}

static struct rows make_leaked(struct facts *facts) {
    const struct goroutines_row *leaked = summarise(facts, PROFILE_GOROUTINE_LEAK);
    return leaked ? group_rows(facts, leaked) : facts_missing(facts, "no goroutineleak profile");
}

static struct rows make_threads(struct facts *facts) {
    const struct goroutines_row *threads = summarise(facts, PROFILE_THREAD);
    return threads ? group_rows(facts, threads) : facts_absent(facts, "thread", "thread snapshot");
}

static const struct schema_column summary_columns[] = {
    TREND_COLUMNS(goroutines_row, TYPE_NUMBER, TYPE_RATE, "the service's goroutines"),
    COLUMN(goroutines_row, counts, TYPE_NUMBERS, "the service's goroutines in each snapshot"),
    COLUMN(goroutines_row, total, TYPE_NUMBER, "all goroutines in the last snapshot, with the capture's own"),
    COLUMN(goroutines_row, snapshots, TYPE_NUMBER, "how many goroutine snapshots there are"),
    COLUMN(goroutines_row, file, TYPE_TEXT, "the last goroutine profile's file"),
    {0},
};

static const struct schema_column columns[] = {
    COLUMN(group_row, function, TYPE_FUNCTION, "the application's innermost function that is particular to them"),
    COLUMN(group_row, site, TYPE_FUNCTION, "the function in which they wait"),
    COLUMN(group_row, owner, TYPE_FUNCTION, "the site's type, or else its package"),
    COLUMN(group_row, wait, TYPE_TEXT, "what they wait for, as `frames.waits` names it; or running"),
    COLUMN(group_row, lock, TYPE_BOOLEAN, "whether that is a lock. All who wait for one type's locks are one group"),
    COLUMN(group_row, pool, TYPE_BOOLEAN, "whether it is a known pool or limiter"),
    COLUMN(group_row, resting, TYPE_BOOLEAN, "whether it is how goroutines wait for something to do"),
    COLUMN(group_row, own, TYPE_BOOLEAN, "whether the stacks have any function outside the known libraries"),
    COLUMN(group_row, application, TYPE_BOOLEAN, "whether `function` is in the program's main module"),
    COLUMN(group_row, echo, TYPE_BOOLEAN, "whether they only accompany other goroutines"),
    COLUMN(group_row, request, TYPE_BOOLEAN, "whether each is serving a request"),
    COLUMN(group_row, operation, TYPE_FUNCTION, "the handler, job or loop that nearly all are under"),
    COLUMN(group_row, operations, TYPE_NUMBER, "how many of those lead there"),
    COLUMN(group_row, root, TYPE_FUNCTION, "the function in which they start"),
    COLUMN(group_row, creator, TYPE_FUNCTION, "the function that started them, which takes a goroutine dump"),
    COLUMN(group_row, entry, TYPE_FUNCTION, "where a framework starts on their requests"),
    COLUMN(group_row, entry_count, TYPE_NUMBER, "all goroutines under that, in the last snapshot"),
    TREND_COLUMNS(group_row, TYPE_NUMBER, TYPE_RATE, "their number"),
    COLUMN(group_row, counts, TYPE_NUMBERS, "their number in each snapshot"),
    COLUMN(group_row, follows, TYPE_FUNCTION, "the site of a larger group, with one of whose stacks they keep step"),
    COLUMN(group_row, share, TYPE_SHARE, "their share of all goroutines in the last snapshot"),
    COLUMN(group_row, minutes, TYPE_NUMBER, "the longest wait in minutes, which takes a goroutine dump"),
    COLUMN(group_row, stuck, TYPE_NUMBER, "how many have waited a minute or more, which takes a goroutine dump"),
    COLUMN(group_row, readers, TYPE_SHARE, "the share of them that wait to read-lock"),
    COLUMN(group_row, writer, TYPE_FUNCTION, "where a writer waits for a lock that readers share"),
    COLUMN(group_row, writer_stack, TYPE_STACK, "that writer's stack"),
    COLUMN(group_row, holder, TYPE_FUNCTION, "a function of the same type that others are busy in meanwhile"),
    COLUMN(group_row, holder_certain, TYPE_BOOLEAN, "whether that function is known to take the lock"),
    COLUMN(group_row, holder_presence, TYPE_SHARE, "in what share of the snapshots with waiters a holder is seen"),
    COLUMN(group_row, holder_count, TYPE_NUMBER, "how many holders there are at most"),
    COLUMN(group_row, holder_wait, TYPE_TEXT, "what the holder waits for; or running"),
    COLUMN(group_row, holder_waits_at, TYPE_FUNCTION, "where it does"),
    COLUMN(group_row, holder_waits_for, TYPE_FUNCTION, "the type for whose lock it waits in its turn"),
    COLUMN(group_row, holder_operation, TYPE_FUNCTION, "the innermost function that is particular to the holders"),
    COLUMN(group_row, holder_stack, TYPE_STACK, "the holder's stack"),
    COLUMN(group_row, deadlock, TYPE_BOOLEAN, "whether following holders and their locks leads back to this lock"),
    COLUMN(group_row, cut, TYPE_BOOLEAN, "whether most of the stacks have lost their outer frames"),
    COLUMN(group_row, stack, TYPE_STACK, "the commonest stack"),
    COLUMN(group_row, file, TYPE_TEXT, "the last goroutine profile's file"),
    {0},
};

const struct fact_table goroutines_table = {
    {"goroutines", "the goroutine profiles together", sizeof(struct goroutines_row), summary_columns},
    make_goroutines,
    true};
const struct fact_table goroutines_groups_table = {
    {"goroutines.groups", "goroutines by where they wait, most first", sizeof(struct group_row), columns},
    make_groups,
    true};
const struct fact_table goroutines_growth_table = {
    {"goroutines.growth", "goroutines.groups where there is a trend to judge", sizeof(struct group_row), columns},
    make_growth,
    true};
const struct fact_table goroutines_leaked_table = {
    {"goroutines.leaked", "goroutines that Go has proved can never wake", sizeof(struct group_row), columns},
    make_leaked,
    true};
const struct fact_table threads_groups_table = {
    {"threads.groups", "goroutines.groups for a native process's threads", sizeof(struct group_row), columns},
    make_threads,
    true};
