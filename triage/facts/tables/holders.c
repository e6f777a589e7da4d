/* Go does not record who holds a lock. A lock or a queue is taken to belong to the type whose methods wait for it,
 * and its holder to be a goroutine that is busy inside a method of that type. It is certain where the method is
 * known to take the lock: others wait for it there on an earlier line, or the mutex profile saw it unlock. */
#include <math.h>

#include "base/interner.h"
#include "facts/stacks/blame.h"
#include "facts/tables/goroutines.h"

enum { MOST_SEARCHES = 16, MOST_IN_A_LOCK = 2, LEAST_QUEUE = 8 };

struct suspect {
    function_id function;
    bool certain;
    uint64_t queue; /* of the lock that it waits for; or 0 */
    double *counts; /* in each snapshot */
    weighted_list stacks;
    struct weighted typical;
    const struct stop *stop;
    size_t depth;
    double presence, most, rank;
};

struct search {
    struct facts *facts;
    const struct goroutines_row *all;
    struct group_row *row;
    const struct function *site;
    const bool *unlocks;  /* by function */
    uint32_t *wait_lines; /* by function: the first line on which the group waits there, plus 1 */
    struct arena *scratch;
    struct interner *keys;
    VEC(struct suspect) suspects;
};

static bool *find_unlockers(struct facts *facts) {
    bool *unlocks = xcalloc(pool_function_count(facts->pool), sizeof *unlocks);
    vec_each(profile, &facts->evidence->profiles) {
        for (size_t i = 0; (*profile)->kind == PROFILE_MUTEX && i < (*profile)->samples.count; i++) {
            struct stack stack = pool_stack(facts->pool, (*profile)->samples.items[i].stack);
            size_t depth = code_runtime_depth(facts->code, stack);
            if (depth < stack.depth)
                unlocks[code_frame_function(facts->code, stack, depth)] = true;
        }
    }
    return unlocks;
}

/* Where a server's handlers are all methods of one type, being in one says little about that type's queues. */
static bool is_just_a_handler(const struct search *search, const struct trail *trail) {
    for (size_t i = 0; i < trail->count; i++) {
        if (code_function(search->facts->code, trail->steps[i].function)->owner != search->site->owner)
            continue;
        struct link link = callgraph_between(search->facts->graph, i ? trail->steps[i - 1].function : trail->root,
                                             trail->steps[i].function);
        return (link.indirect || link.varied) && blame_is_request(search->facts->graph, trail);
    }
    return false;
}

/* Waiting for work is not holding, and nor is a pause in or just below a goroutine's own loop. */
static bool is_busy(const struct search *search, const struct stop *stop, const struct trail *trail) {
    if ((!search->row->lock || stop->wait == &stops_running) && is_just_a_handler(search, trail))
        return false;
    if (stop->wait->class == WAIT_PAUSE || stop->wait->class == WAIT_PEER) {
        size_t named = 0;
        for (size_t i = 0; i < trail->count; i++)
            named += !code_function(search->facts->code, trail->steps[i].function)->closure;
        return named > 2 || blame_is_request(search->facts->graph, trail);
    }
    return stop->wait->class != WAIT_REST;
}

static void accuse(struct search *search, size_t member, size_t depth, function_id function, bool certain) {
    const struct history *history = &search->all->history;
    const struct stop *stop = &search->all->stops[member];
    uint64_t key[] = {function, stops_is_lock(stop->wait) ? stop->queue : 0};
    struct suspect *suspect = vec_at(&search->suspects, interner_add(search->keys, KEY_OF(key)));
    if (!suspect->counts)
        *suspect = (struct suspect){
            .function = function, .queue = key[1], .counts = arena_array(search->scratch, double, history->length)};
    struct weighted stack = {history->stacks[member], 0};
    if (suspect->stacks.count && vec_last(&suspect->stacks)->stack == stack.stack)
        return;
    for (size_t at = 0; at < history->length; at++) {
        suspect->counts[at] += history_values(history, member)[at];
        stack.weight += history_values(history, member)[at];
    }
    vec_push(&suspect->stacks, stack);
    suspect->certain |= certain;
    if (blame_prefers(search->facts->code, &stack, suspect->stop ? &suspect->typical : NULL)) {
        suspect->typical = stack;
        suspect->stop = stop;
        suspect->depth = depth;
    }
}

static void question(struct search *search, size_t member) {
    struct code *code = search->facts->code;
    const struct stop *stop = &search->all->stops[member];
    struct stack stack = pool_stack(search->facts->pool, search->all->history.stacks[member]);
    bool waiter = stop->queue == search->row->group->key;
    bool busy = !waiter && is_busy(search, stop, code_trail(code, search->all->history.stacks[member]));
    for (size_t depth = 0; depth < stack.depth; depth++) {
        const struct frame *frame = pool_frame(search->facts->pool, stack.frames[depth]);
        if (code_function(code, frame->function)->owner != search->site->owner)
            continue;
        uint32_t wait_line = search->wait_lines[frame->function];
        bool past_the_lock =
            wait_line && (frame->line >= wait_line || (!frame->line && (!waiter || depth > stop->depth)));
        bool certain =
            search->row->lock && (past_the_lock || (!wait_line && !waiter && search->unlocks[frame->function]));
        bool resting_in_it = stop->wait->class == WAIT_REST && !past_the_lock;
        if ((certain && !resting_in_it) || (busy && !wait_line && (search->site->has_type || !search->site->own)))
            accuse(search, member, depth, frame->function, certain);
    }
}

static void judge(const struct search *search, struct suspect *suspect) {
    const struct numbers waiters = search->row->counts;
    double occasions = 0;
    for (size_t at = 0; at < waiters.count; at++) {
        occasions += waiters.items[at] > 0;
        suspect->presence += waiters.items[at] > 0 && suspect->counts[at] > 0;
        suspect->most = fmax(suspect->most, suspect->counts[at]);
    }
    suspect->presence = occasions > 0 ? suspect->presence / occasions : 0;
    bool crowd = search->row->lock && !search->row->writer && suspect->most > MOST_IN_A_LOCK;
    suspect->rank = crowd ? 0 : suspect->presence * (suspect->certain ? 2 : 1) * (suspect->queue ? 0.9 : 1);
}

static const struct suspect *likeliest(const struct search *search) {
    const struct suspect *best = NULL;
    vec_each(suspect, &search->suspects) {
        judge(search, suspect);
        int order = !best                           ? 1
                    : suspect->rank != best->rank   ? COMPARE(suspect->rank, best->rank)
                    : suspect->depth != best->depth ? COMPARE(best->depth, suspect->depth)
                                                    : strcmp(facts_name(search->facts, best->function),
                                                             facts_name(search->facts, suspect->function));
        best = suspect->rank > 0 && order > 0 ? suspect : best;
    }
    return best;
}

static void report(const struct search *search, const struct suspect *holder) {
    struct facts *facts = search->facts;
    struct group_row *row = search->row;
    size_t last = row->counts.count - 1;
    row->holder = facts_name(facts, holder->function);
    row->holder_certain = holder->certain;
    row->holder_presence = holder->presence;
    row->holder_count = holder->most;
    row->holder_wait = holder->stop->wait->name;
    row->holder_waits_at = facts_name(facts, holder->stop->site);
    row->holder_waits_for = holder->queue ? code_part(facts->code, (uint32_t)holder->queue) : NULL;
    row->holder_stack = blame_names(facts->arena, facts->pool, holder->typical.stack);
    row->holder_operation =
        blame_stacks(facts->arena, facts->graph, &holder->stacks, holder->function, BLAME_WAIT).function;
    bool stays = holder->counts[last] > 0 && (last == 0 || holder->counts[last] == holder->counts[last - 1]);
    row->holder_queue = stays ? holder->queue : 0;
}

static void find_holder(struct facts *facts, const struct goroutines_row *all, const bool *unlocks,
                        struct group_row *row) {
    AUTO(arena) scratch = arena_new();
    AUTO(interner) keys = interner_new();
    struct search search = {.facts = facts,
                            .all = all,
                            .row = row,
                            .site = code_function(facts->code, all->stops[row->group->members[0]].site),
                            .unlocks = unlocks,
                            .wait_lines = arena_array(scratch, uint32_t, pool_function_count(facts->pool)),
                            .scratch = scratch,
                            .keys = keys};
    for (size_t i = 0; i < row->group->count; i++) {
        const struct stop *stop = &all->stops[row->group->members[i]];
        uint32_t *line = &search.wait_lines[stop->site];
        *line = *line ? MIN(*line, stop->line + 1) : stop->line + 1;
    }
    for (size_t member = 0; member < all->history.count; member++)
        question(&search, member);
    const struct suspect *holder = likeliest(&search);
    if (holder)
        report(&search, holder);
    vec_each(suspect, &search.suspects)
        vec_free(&suspect->stacks);
    vec_free(&search.suspects);
}

static bool leads_back(const struct group_row *rows, size_t count, const struct group_row *start) {
    const struct group_row *at = start;
    for (size_t steps = 0; steps < MOST_SEARCHES && at->holder_queue; steps++) {
        const struct group_row *next = rows;
        while (next < rows + count && next->group->key != at->holder_queue)
            next++;
        if (next == start || next == rows + count)
            return next == start;
        at = next;
    }
    return false;
}

void holders_find(struct facts *facts, const struct goroutines_row *all, struct group_row *rows, size_t count) {
    AUTO_FREE bool *unlocks = find_unlockers(facts);
    size_t searches[2] = {0};
    for (struct group_row *row = rows; row < rows + count; row++) {
        bool queue = row->own && row->trend.most >= LEAST_QUEUE;
        if ((row->lock || queue) && searches[row->lock]++ < MOST_SEARCHES)
            find_holder(facts, all, unlocks, row);
    }
    for (struct group_row *row = rows; row < rows + count; row++)
        row->deadlock = leads_back(rows, count, row);
}
