/* Combines the wait graphs of all snapshots into each group's holder and cycle. In one snapshot a group may have
 * several queues, one for each lock. The worst of them represents it. */
#include <math.h>

#include "base/pair_interner.h"
#include "facts/tables/wait_row.h"

/* Orders queues by being in a cycle, then by the longest wait, by length and by the holder's score. `b` may be NULL. */
static bool is_worse(const struct wait_queue *a, const struct wait_queue *b) {
    if (!b)
        return true;
    if ((a->cycle > 0) != (b->cycle > 0))
        return a->cycle > 0;
    if (islessgreater(a->waiter->waited, b->waiter->waited))
        return a->waiter->waited > b->waiter->waited;
    if (a->count != b->count)
        return a->count > b->count;
    return a->holder.score > b->holder.score;
}

void wait_holders_find_worst(const struct wait_rows *rows, const struct wait_graph *graph,
                             const struct wait_queue **worst) {
    AUTO(pair_interner) seen = pair_interner_new();
    for (struct wait_row *row = rows->items; row < rows->items + rows->count; row++)
        row->locks = 0;
    for (size_t i = 0; i < graph->snapshot->count; i++) {
        const struct snapshot_thread *thread = &graph->snapshot->threads[i];
        struct wait_row *row = wait_row_of(rows, thread);
        if (!row || !thread->queue)
            continue;
        uint32_t index = (uint32_t)(row - rows->items);
        if (!pair_interner_add_new(seen, index, (uint32_t)(thread->queue - graph->queues)))
            continue;
        if (row->lock)
            row->locks++;
        if (is_worse(thread->queue, worst[index]))
            worst[index] = thread->queue;
    }
}

static const char *thread_name(struct facts *facts, const struct snapshot_thread *thread) {
    if (!thread->id)
        return NULL;
    const char *name = pool_label_text(facts->pool, thread->sample.labels, "thread");
    if (!name)
        return arena_printf(facts->arena, "%lld", (long long)thread->id);
    return arena_printf(facts->arena, "%lld (%s)", (long long)thread->id, name);
}

/* The function to blame on the holder's stack. For a lock, it is the function that holds it, unless that is a
 * library's. */
static const char *holder_culprit(struct facts *facts, const struct wait_row *row, const struct queue_holder *holder) {
    if (row->lock && frames_function(facts->frames, holder->function)->is_app)
        return facts_function_name(facts, holder->function);
    weighted_stacks one = {&(struct weighted_stack){holder->thread->sample.stack, 1}, 1, 1};
    return sites_culprit(facts, &one, PURPOSE_WAIT, holder->function).function;
}

/* Follows the chain of holders, and lists for each where it waits and where it holds the resource. */
static struct texts blockers_of(struct facts *facts, const struct wait_queue *first) {
    AUTO(pair_interner) seen = pair_interner_new();
    AUTO_VEC(const char *) names = {0};
    for (const struct wait_queue *queue = first; queue && queue->holder.thread; queue = wait_graph_next(queue)) {
        function_id site = queue->holder.thread->site.function;
        if ((double)names.count >= 2 * facts->weights->max_chain)
            break;
        if (!pair_interner_add_new(seen, site, queue->holder.function))
            break;
        vec_push(&names, frames_function(facts->frames, site)->name);
        vec_push(&names, frames_function(facts->frames, queue->holder.function)->name);
    }
    return (struct texts){arena_copy_vec(facts->arena, &names), names.count};
}

static const char *explain(struct facts *facts, const struct wait_row *row, const struct queue_holder *holder) {
    if (!facts->explaining || holder->source == EDGE_OBSERVED)
        return NULL;
    AUTO_BUFFER text = {0};
    buffer_printf(&text, "scores %.1f", holder->score);
    weights_explain(&text, holder_feature_names, facts->weights->holder[row->lock ? RESOURCE_LOCK : RESOURCE_QUEUE],
                    holder->features);
    return arena_copy(facts->arena, buffer_bytes(&text));
}

static void describe_holder(struct facts *facts, const struct wait_rows *rows, const struct wait_queue *queue,
                            struct wait_row *row) {
    const struct queue_holder *holder = &queue->holder;
    const struct snapshot_thread *thread = holder->thread;
    const struct wait_row *holder_row = wait_row_of(rows, thread);
    const struct wait_queue *next = wait_graph_next(queue);
    row->holder = facts_function_name(facts, holder->function);
    row->holder_culprit = holder_culprit(facts, row, holder);
    row->holder_edge = wait_graph_source_name(holder->source);
    row->holder_certain = holder->source > EDGE_INFERRED || holder->features[HOLDER_PAST_WAIT] > 0;
    row->holder_why = explain(facts, row, holder);
    row->holder_thread = thread_name(facts, thread);
    row->holder_count = holder_row ? holder_row->site.trend.max : thread->count;
    row->holder_wait = thread->site.wait->name;
    row->holder_waits_at = facts_function_name(facts, thread->site.function);
    row->holder_waited = thread->waited;
    row->holder_idle = thread->is_idle;
    row->holder_stack = frames_names(facts->frames, thread->sample.stack);
    row->blockers = blockers_of(facts, queue);
    if (next && next->holder.thread && next->holder.thread != thread) {
        row->next_stack = frames_names(facts->frames, next->holder.thread->sample.stack);
        row->next_waits_at = facts_function_name(facts, next->holder.thread->site.function);
    }
}

/* `queues` has the row's worst queue, or NULL, for each of `count` snapshots. The holder is chosen by majority vote,
 * and described from the latest snapshot that shows it. The last snapshot overrides the vote if it shows a lasting
 * cycle or an old wait. */
static void add_holder(struct facts *facts, const struct wait_rows *rows, struct wait_row *row,
                       const struct wait_queue *const *queues, size_t count) {
    const struct wait_queue *last = queues[count - 1];
    const struct wait_queue *best = NULL;
    double best_votes = 0;
    double with_waiters = 0;
    for (size_t snapshot_index = 0; snapshot_index < count; snapshot_index++) {
        if (!queues[snapshot_index])
            continue;
        with_waiters++;
        if (!queues[snapshot_index]->holder.thread)
            continue;
        double votes = 0;
        for (size_t other = 0; other < count; other++)
            if (queues[other] && queues[other]->holder.function == queues[snapshot_index]->holder.function)
                votes++;
        bool decisive = snapshot_index == count - 1 && last &&
                        (row->cycle_snapshots > 1 || last->cycle_source == EDGE_OBSERVED || last->waiter->waited > 0);
        if (votes >= best_votes || decisive) {
            best = queues[snapshot_index];
            best_votes = votes;
        }
    }
    if (!best)
        return;
    describe_holder(facts, rows, best, row);
    row->holder_presence = best_votes / with_waiters;
}

static void add_last_queue(struct facts *facts, struct wait_row *row, const struct wait_queue *const *queues,
                           size_t count) {
    const struct wait_queue *last = queues[count - 1];
    row->could_be_held = !last || last->could_be_held;
    row->cycle = 0;
    row->cycle_snapshots = 0;
    if (!last)
        return;
    row->thread = thread_name(facts, last->waiter);
    row->holder_gone = last->holder_gone;
    row->unsearched = last->unsearched;
    row->cycle = (double)last->cycle;
    row->cycle_edge = wait_graph_source_name(last->cycle_source);
    row->cycle_of_locks = last->cycle_of_locks;
    for (size_t snapshot_index = count;
         snapshot_index-- > 0 && queues[snapshot_index] && queues[snapshot_index]->cycle;)
        row->cycle_snapshots++;
}

void wait_holders_add(struct facts *facts, const struct wait_rows *rows, const struct wait_queue *const *worst,
                      size_t count) {
    AUTO_FREE const struct wait_queue **of_row = xcalloc(count, sizeof *of_row);
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t snapshot_index = 0; snapshot_index < count; snapshot_index++)
            of_row[snapshot_index] = worst[snapshot_index * rows->count + i];
        add_last_queue(facts, &rows->items[i], of_row, count);
        add_holder(facts, rows, &rows->items[i], of_row, count);
    }
}
