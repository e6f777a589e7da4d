/* Time lost waiting for locks, from Go's mutex profile, which records where a contended lock is released, and from
 * its block profile, which records where one was waited for, as a native process's blocked time does.
 * Where both are off, an execution trace stands in. */
#include <math.h>

#include "base/timestamp.h"
#include "facts/history.h"
#include "facts/metrics.h"
#include "facts/stacks/blame.h"
#include "facts/stacks/stops.h"
#include "facts/tables/tables.h"
#include "facts/tables/trace.h"

enum { MOST_ROWS = 20 };

struct contention_row {
    const char *function, *owner, *operation, *file;
    bool holds, from_trace;
    double delay, covered, waiting;
    struct texts stack;
    const struct history_group *group;
};

struct delays {
    struct history history;
    bool by_gain; /* the profiles are cumulative, and the first is the base */
    double covered;
};

static struct delays read_delays(struct facts *facts, enum profile_kind kind) {
    const char *type = kind == PROFILE_OFFCPU ? "off_cpu" : "delay";
    AUTO_FREE profile_list totals = history_profiles(facts, kind, PROFILE_CUMULATIVE, type);
    AUTO_FREE profile_list windows = history_profiles(facts, kind, PROFILE_WINDOW, type);
    struct delays delays = {history_of(facts, windows.count ? &windows : &totals, type),
                            !windows.count && totals.count > 1, 0};
    vec_each(window, &windows)
        delays.covered += timestamp_seconds((*window)->duration);
    if (!windows.count && totals.count) {
        struct numbers start = metrics_named(facts, "process_start").values;
        double since = delays.by_gain ? delays.history.times[0] : start.count ? start.items[start.count - 1] : NAN;
        delays.covered = delays.history.times[totals.count - 1] - since;
    }
    delays.covered = delays.covered > 0 ? delays.covered : NAN;
    return delays;
}

/* The function that released or asked for a lock; 0 for any other wait, and for the runtime's own locks. */
static function_id locker_of(struct facts *facts, enum profile_kind kind, stack_id id) {
    if (kind == PROFILE_OFFCPU) {
        struct stop stop = stops_find(facts->code, facts->roles, id, NULL);
        return stops_is_lock(stop.wait) ? stop.site : 0;
    }
    struct stack stack = pool_stack(facts->pool, id);
    size_t depth = code_runtime_depth(facts->code, stack);
    if (depth == stack.depth ||
        (kind == PROFILE_BLOCK && !stops_is_lock(stops_find(facts->code, facts->roles, id, NULL).wait)))
        return 0;
    return code_frame_function(facts->code, stack, depth);
}

static int longest_first(const void *left, const void *right) {
    const struct contention_row *a = left;
    const struct contention_row *b = right;
    return a->delay != b->delay ? COMPARE(b->delay, a->delay) : strcmp(a->function, b->function);
}

static struct rows contention_rows(struct facts *facts, enum profile_kind kind, const struct delays *delays) {
    const struct history *history = &delays->history;
    AUTO_FREE uint64_t *keys = xcalloc(history->count, sizeof *keys);
    for (size_t i = 0; i < history->count; i++)
        keys[i] = locker_of(facts, kind, history->stacks[i]);
    size_t count = 0;
    const struct history_group *groups = history_groups(facts, history, keys, &count);
    AUTO_VEC(struct contention_row) rows = {0};
    for (const struct history_group *group = groups; group < groups + count; group++) {
        AUTO_FREE weighted_list stacks = history_weights(history, group, delays->by_gain);
        const struct function *locker = code_function(facts->code, (function_id)group->key);
        struct contention_row row = {.function = locker->name,
                                     .owner = code_part(facts->code, locker->owner),
                                     .file = history->profiles[history->length - 1]->file,
                                     .holds = kind == PROFILE_MUTEX || kind == PROFILE_WAKEUP,
                                     .from_trace = kind == PROFILE_WAKEUP,
                                     .covered = delays->covered,
                                     .group = group};
        vec_each(stack, &stacks)
            row.delay += stack->weight;
        row.delay /= SECOND;
        row.waiting = row.delay / row.covered;
        if (group->key && row.delay > 0)
            vec_push(&rows, row);
    }
    vec_sort(&rows, longest_first);
    rows.count = MIN(rows.count, MOST_ROWS);
    vec_each(row, &rows) {
        AUTO_FREE weighted_list stacks = history_weights(history, row->group, delays->by_gain);
        struct blame blame =
            blame_stacks(facts->arena, facts->graph, &stacks, (function_id)row->group->key, BLAME_WAIT);
        row->function = code_function(facts->code, (function_id)row->group->key)->own ? row->function : blame.function;
        row->operation = blame.operation;
        row->stack = blame.stack;
    }
    return FACTS_ROWS(facts, &rows);
}

/* Without them a stack has the kind of its wait, and at most one of the kernel's functions. */
static bool has_user_frames(const struct facts *facts, const struct history *history) {
    for (size_t i = 0; i < history->count; i++)
        if (pool_stack(facts->pool, history->stacks[i]).depth > 2)
            return true;
    return false;
}

static struct rows make_contention(struct facts *facts) {
    struct delays blocked = read_delays(facts, PROFILE_OFFCPU);
    if (blocked.history.count && !has_user_frames(facts, &blocked.history))
        return facts_missing(facts, "the blocked threads' stacks could not be read");
    if (blocked.history.length)
        return contention_rows(facts, PROFILE_OFFCPU, &blocked);
    bool any = false;
    for (enum profile_kind kind = PROFILE_MUTEX; kind <= PROFILE_BLOCK; kind++) {
        struct delays delays = read_delays(facts, kind);
        /* Go's profiles are empty when they are off. .NET's are only there if they were on. */
        bool measured = delays.history.length && metrics_named(facts, "dotnet_processors").values.count;
        if (delays.history.count || measured)
            return contention_rows(facts, kind, &delays);
        any |= delays.history.length > 0;
    }
    AUTO(profile) traced = trace_locks(facts);
    if (traced) {
        profile_list one = {(const struct profile *[]){traced}, 1, 1};
        struct delays delays = {history_of(facts, &one, NULL), false, trace_covered(&one)};
        return contention_rows(facts, PROFILE_WAKEUP, &delays);
    }
    return any ? facts_missing(facts, "the mutex and block profiles are empty, as when they are off")
               : facts_absent(facts, "mutex", "mutex or block profile");
}

static const struct schema_column columns[] = {
    COLUMN(contention_row, function, TYPE_FUNCTION, "the function that takes the lock"),
    COLUMN(contention_row, holds, TYPE_BOOLEAN,
           "whether it made others wait (mutex profile, trace), or waited (block profile)"),
    COLUMN(contention_row, from_trace, TYPE_BOOLEAN, "whether an execution trace stands in for those profiles"),
    COLUMN(contention_row, owner, TYPE_FUNCTION, "the type that the lock belongs to"),
    COLUMN(contention_row, operation, TYPE_FUNCTION, "the handler, job or loop that leads there"),
    COLUMN(contention_row, delay, TYPE_SECONDS, "the time lost waiting"),
    COLUMN(contention_row, covered, TYPE_DURATION, "over how long the delay built up, which takes two profiles"),
    COLUMN(contention_row, waiting, TYPE_NUMBER, "how many goroutines wait on average, which takes two profiles"),
    COLUMN(contention_row, stack, TYPE_STACK, "its heaviest stack"),
    COLUMN(contention_row, file, TYPE_TEXT, "the last such profile's file"),
    {0},
};

const struct fact_table locks_contention_table = {
    {"locks.contention", "time lost on locks, by function, most first", sizeof(struct contention_row), columns},
    make_contention,
    true};
