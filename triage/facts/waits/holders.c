#include "facts/waits/holders.h"

#include <math.h>

#include "facts/waits/thread_index.h"

/* The lowest line on which the threads of one queue wait in a function. */
struct wait_line {
    const struct wait_queue *queue; /* the last one that was searched and has waiters there */
    uint32_t line;
};

struct holder_search {
    const struct callgraph *callgraph;
    struct frames *frames;
    const struct weights *weights;
    const struct wait_graph *graph;
    const bool *unlockers;
    struct thread_index *candidates;
    const struct snapshot_thread **first_waiter; /* by queue: the start of the list of its threads */
    const struct snapshot_thread **next_waiter;  /* by thread: the next in its queue */
    struct wait_line *wait_lines;                /* by function */
    uint64_t active_groups[2]; /* up to two groups whose threads are busy in application code; 0 for none */
    double *checks_left;
};

uint64_t holders_receiver(const struct snapshot_thread *thread, size_t depth) {
    for (size_t i = 0; i < thread->ref_count; i++) {
        struct object_ref ref = thread->refs[i];
        if (ref.depth == depth && ref.position == 0 && ref.use == OBJECT_ARGUMENT && !ref.may_be_stale)
            return ref.address;
    }
    return 0;
}

static void survey_threads(struct holder_search *search) {
    const struct thread_snapshot *snapshot = search->graph->snapshot;
    for (const struct snapshot_thread *thread = snapshot->threads; thread < snapshot->threads + snapshot->count;
         thread++) {
        bool active = !thread->is_idle && frames_app_stack(search->frames, thread->sample.stack)->count;
        if (active && !search->active_groups[0])
            search->active_groups[0] = thread->site.group;
        else if (active && thread->site.group != search->active_groups[0])
            search->active_groups[1] = thread->site.group;
        if (!thread->queue)
            continue;
        const struct snapshot_thread **first = &search->first_waiter[thread->queue - search->graph->queues];
        search->next_waiter[thread - snapshot->threads] = *first;
        *first = thread;
    }
}

static void find_wait_lines(const struct holder_search *search, const struct wait_queue *queue) {
    const struct snapshot_thread *thread = search->first_waiter[queue - search->graph->queues];
    for (; thread; thread = search->next_waiter[thread - search->graph->snapshot->threads]) {
        struct wait_line *lowest = &search->wait_lines[thread->site.function];
        if (lowest->queue != queue || thread->site.line < lowest->line)
            *lowest = (struct wait_line){queue, thread->site.line};
    }
}

static bool is_lock(const struct wait_queue *queue) {
    return wait_is_lock(queue->waiter->site.wait);
}

/* Whether the function is a request handler on this stack. If all handlers are methods of one type, being in one says
 * little about that type's locks. */
static bool is_handler(const struct holder_search *search, const struct snapshot_thread *thread, function_id function) {
    const struct app_stack *stack = frames_app_stack(search->frames, thread->sample.stack);
    if (!callgraph_is_request(search->callgraph, stack))
        return false;
    for (size_t i = 0; i < stack->count; i++) {
        struct app_frame frame = frames_app_frame(search->frames, stack, i);
        if (frame.function != function)
            continue;
        const struct call_edge *edge = callgraph_edge(search->callgraph, frame.edge);
        return edge->indirect || edge->varied;
    }
    return false;
}

/* The features that don't depend on the frame. */
static void measure_thread(const struct holder_search *search, const struct wait_queue *queue,
                           const struct snapshot_thread *thread, double *features) {
    const struct snapshot_thread *waiter = queue->waiter;
    enum wait_class class = thread->site.wait->class;
    bool waits_here = thread->queue == queue;
    features[HOLDER_WAITER] = waits_here;
    features[HOLDER_IDLE] = thread->is_idle;
    features[HOLDER_BUSY] = !thread->is_idle && class != WAIT_REST && thread->site.group != waiter->site.group;
    features[HOLDER_CHILD] = thread->parent && thread->parent == waiter->id;
    features[HOLDER_PARENT] = thread->id && thread->id == waiter->parent;
    if (waiter->waited > 0 && !waits_here) {
        double older_by = thread->waited - waiter->waited;
        features[HOLDER_SAME_AGE] = thread->waited > 0 && fabs(older_by) <= search->weights->same_age_seconds;
        features[HOLDER_YOUNGER] = older_by < -search->weights->same_age_seconds;
    }
}

/* Whether the function is a method of the site's type or, outside any type, the site or one of its closures. */
static bool has_same_type(const struct function_info *site, const struct function_info *function) {
    return site->is_method ? function->owner == site->owner : function->parent == site->parent;
}

static void measure_frame(const struct holder_search *search, const struct wait_queue *queue,
                          const struct snapshot_thread *thread, size_t depth, double *features) {
    const struct pool *pool = search->frames->pool;
    const struct frame *frame = pool_frame(pool, pool_stack(pool, thread->sample.stack).frames[depth]);
    const struct function_info *function = frames_function(search->frames, frame->function);
    const struct function_info *site = frames_function(search->frames, queue->waiter->site.function);
    bool same_type = has_same_type(site, function);
    features[HOLDER_SAME_PACKAGE] = function->package == site->package;
    features[HOLDER_SAME_TYPE] = same_type;

    const struct wait_line *wait_line = &search->wait_lines[frame->function];
    if (wait_line->queue != queue) {
        features[HOLDER_UNLOCKS] = same_type && search->unlockers[frame->function];
        features[HOLDER_HANDLER] = same_type && is_handler(search, thread, frame->function);
    } else if (frame->line > wait_line->line || !frame->line) {
        features[HOLDER_PAST_WAIT] = 1;
    } else if (!queue->has_writer) {
        /* It has not reached the lock yet. With a writer waiting, it could hold a read lock. */
        features[HOLDER_SAME_TYPE] = 0;
    }

    uint64_t receiver = holders_receiver(thread, depth);
    if (queue->object && receiver) {
        features[HOLDER_SAME_OBJECT] = receiver == queue->object;
        features[HOLDER_OTHER_OBJECT] = same_type && receiver != queue->object;
    } else if (same_type) {
        features[HOLDER_SAME_OBJECT] = holders_object_contains(search->weights, receiver, queue->address);
    }
    if (!queue->has_writer && features[HOLDER_SAME_OBJECT] == 0)
        features[HOLDER_CROWD] = 1 - 1 / thread_index_same_stack_count(search->candidates, thread);
}

/* A tie between two threads is broken by name, so that their order in the dump does not matter. */
static bool is_better_holder(const struct holder_search *search, const struct queue_holder *candidate,
                             const struct queue_holder *best) {
    if (!best->thread)
        return true;
    if (candidate->score != best->score)
        return candidate->score > best->score;
    if (candidate->thread == best->thread)
        return false;
    return strcmp(frames_function(search->frames, candidate->function)->name,
                  frames_function(search->frames, best->function)->name) < 0;
}

/* Makes the candidate the queue's holder if it is the best so far. Returns whether another frame of this thread with
 * the same score could still win, by its name. */
static bool score_candidate(const struct holder_search *search, struct wait_queue *queue,
                            struct queue_holder candidate) {
    const double *weights = search->weights->holder[is_lock(queue) ? RESOURCE_LOCK : RESOURCE_QUEUE];
    for (size_t i = 0; i < HOLDER_FEATURE_COUNT; i++)
        candidate.score += weights[i] * candidate.features[i];
    bool may_be_unlisted = search->graph->snapshot->sampled && candidate.features[HOLDER_OTHER_OBJECT] > 0;
    if (candidate.score > 0 || may_be_unlisted)
        queue->could_be_held = true;
    if (candidate.score < search->weights->min_holder_score)
        return false;
    candidate.source = candidate.features[HOLDER_UNLOCKS] > 0 ? EDGE_PROFILED : EDGE_INFERRED;
    if (is_better_holder(search, &candidate, &queue->holder))
        queue->holder = candidate;
    return candidate.score == queue->holder.score && candidate.thread != queue->holder.thread;
}

/* The depth of the innermost frame in which the thread could hold the queue's resource. */
static size_t first_depth(const struct wait_queue *queue, const struct snapshot_thread *thread) {
    if (thread->site.group != queue->waiter->site.group && thread->queue != queue)
        return 0;
    /* In a method of this lock's object, it may hold this lock while it waits for another. */
    bool other_lock = queue->address && thread->queue && thread->queue->address && thread->queue != queue;
    uint64_t receiver = holders_receiver(thread, thread->site.depth);
    uint64_t lock_object = queue->object ? queue->object : queue->address;
    if (other_lock && receiver == lock_object)
        return thread->site.depth;
    return thread->site.depth + 1;
}

static void consider_thread(const struct holder_search *search, struct wait_queue *queue,
                            const struct snapshot_thread *thread) {
    if (!is_lock(queue) && thread->queue == queue)
        return;
    struct queue_holder base = {.thread = thread, .function = thread->site.function};
    measure_thread(search, queue, thread, base.features);
    if (base.features[HOLDER_CHILD] > 0 || base.features[HOLDER_PARENT] > 0)
        score_candidate(search, queue, base);

    struct stack stack = pool_stack(search->frames->pool, thread->sample.stack);
    const struct function_info *site = frames_function(search->frames, queue->waiter->site.function);
    *search->checks_left -= (double)stack.depth;
    /* Frames that share nothing but the package with the waiter all score the same, so one is usually enough. */
    bool try_unrelated = true;
    bool has_receivers = queue->object && thread->ref_count;
    for (size_t depth = first_depth(queue, thread); depth < stack.depth; depth++) {
        function_id id = frames_id_at(search->frames, stack, depth);
        const struct function_info *function = frames_function(search->frames, id);
        if (function->package != site->package)
            continue;
        bool is_related = has_receivers || has_same_type(site, function) || search->wait_lines[id].queue == queue;
        if (!is_related && !try_unrelated)
            continue;
        struct queue_holder candidate = base;
        candidate.function = id;
        measure_frame(search, queue, thread, depth, candidate.features);
        bool could_tie = score_candidate(search, queue, candidate);
        if (!is_related)
            try_unrelated = could_tie;
    }
}

/* A library keeps a goroutine for each open transaction, so that goroutine's parent holds one of the pool's
 * connections. */
static void consider_parent_of_keeper(const struct holder_search *search, struct wait_queue *queue,
                                      const struct snapshot_thread *keeper) {
    const struct snapshot_thread *parent = thread_snapshot_find(search->graph->snapshot, keeper->parent);
    if (!parent || !keeper->keeps_parents_handle)
        return;
    struct queue_holder candidate = {.thread = parent, .function = frames_site(search->frames, parent->sample.stack)};
    measure_thread(search, queue, parent, candidate.features);
    candidate.features[HOLDER_KEEPS_HANDLE] = 1;
    candidate.features[HOLDER_SAME_AGE] =
        keeper->waited > 0 && fabs(keeper->waited - parent->waited) <= search->weights->same_age_seconds;
    score_candidate(search, queue, candidate);
}

static void consider_range(const struct holder_search *search, struct wait_queue *queue, enum thread_index_kind kind,
                           uint64_t low, uint64_t high) {
    struct thread_index_range range = thread_index_find(search->candidates, kind, low, high);
    for (const struct thread_index_entry *entry = range.first; entry != range.end; entry++) {
        if (kind == INDEX_PACKAGE && queue->waiter->site.wait->class == WAIT_POOL)
            consider_parent_of_keeper(search, queue, entry->thread);
        bool repeated = entry != range.first && entry[-1].thread == entry->thread;
        if (!repeated && !roles_has(frames_function(search->frames, entry->thread->site.function)->roles, ROLE_ECHO))
            consider_thread(search, queue, entry->thread);
    }
}

static void infer_holder(const struct holder_search *search, struct wait_queue *queue) {
    const struct snapshot_thread *waiter = queue->waiter;
    uint32_t package = frames_function(search->frames, waiter->site.function)->package;
    queue->could_be_held =
        search->active_groups[1] || (search->active_groups[0] && search->active_groups[0] != waiter->site.group);
    find_wait_lines(search, queue);
    consider_range(search, queue, INDEX_PACKAGE, package, package);
    if (queue->object) {
        consider_range(search, queue, INDEX_RECEIVER, queue->object, queue->object);
    } else if (queue->address) {
        uint64_t reach = MIN(queue->address, (uint64_t)search->weights->max_object_bytes);
        consider_range(search, queue, INDEX_RECEIVER, queue->address - reach, queue->address);
    }
    if (waiter->id)
        consider_range(search, queue, INDEX_PARENT, (uint64_t)waiter->id, (uint64_t)waiter->id);
    const struct snapshot_thread *parent = thread_snapshot_find(search->graph->snapshot, waiter->parent);
    if (parent)
        consider_thread(search, queue, parent);
}

/* Sets the holder if the runtime names it, and returns whether it does. */
static bool observe_holder(const struct holder_search *search, struct wait_queue *queue) {
    const struct snapshot_thread *thread = thread_snapshot_find(search->graph->snapshot, queue->waiter->owner);
    function_id function = 0;
    struct thread_index_range held = {NULL, NULL};
    if (queue->address)
        held = thread_index_find(search->candidates, INDEX_HELD, queue->address, queue->address);
    if (held.first != held.end) {
        thread = held.first->thread;
        struct stack stack = pool_stack(search->frames->pool, thread->sample.stack);
        if (held.first->depth < stack.depth)
            function = frames_id_at(search->frames, stack, held.first->depth);
    }
    if (thread) {
        if (!function)
            function = thread->site.function;
        queue->holder = (struct queue_holder){thread, function, .source = EDGE_OBSERVED};
    }
    queue->holder_gone = queue->waiter->owner && !thread;
    return thread || queue->holder_gone;
}

/* Whether another thread could end the wait, and the wait is long or crowded enough to look for that thread. */
static bool needs_holder(const struct holder_search *search, const struct wait_queue *queue) {
    const struct snapshot_thread *waiter = queue->waiter;
    enum wait_class class = waiter->site.wait->class;
    if (class == WAIT_SEND || class == WAIT_POOL)
        return true;
    if ((class != WAIT_REST && class != WAIT_PAUSE) || !frames_function(search->frames, waiter->site.function)->is_app)
        return false;
    if (queue->count >= search->weights->min_queue)
        return true;
    return class == WAIT_REST && (waiter->is_leaked || (waiter->waited > 0 && !waiter->is_idle));
}

static void find_holder(const struct holder_search *search, struct wait_queue *queue) {
    if (is_lock(queue) && observe_holder(search, queue))
        return;
    /* A C function has no package or type, so nothing relates other frames to its lock. */
    const struct function_info *site = frames_function(search->frames, queue->waiter->site.function);
    if (site->language == LANGUAGE_NATIVE && !site->is_method)
        return;
    queue->unsearched = *search->checks_left <= 0;
    if (!queue->unsearched)
        infer_holder(search, queue);
}

void holders_find(const struct callgraph *callgraph, struct wait_graph *graph, const bool *unlockers,
                  double *checks_left) {
    struct frames *frames = callgraph->frames;
    AUTO(thread_index) candidates = thread_index_new(frames, graph->snapshot);
    AUTO(arena) scratch = arena_new();
    struct holder_search search = {.callgraph = callgraph,
                                   .frames = frames,
                                   .weights = frames->weights,
                                   .graph = graph,
                                   .unlockers = unlockers,
                                   .candidates = candidates,
                                   .first_waiter = arena_array(scratch, const struct snapshot_thread *, graph->count),
                                   .next_waiter =
                                       arena_array(scratch, const struct snapshot_thread *, graph->snapshot->count),
                                   .wait_lines = arena_array(scratch, struct wait_line, frames->functions->count),
                                   .checks_left = checks_left};
    survey_threads(&search);
    /* Locks go first, in case the budget runs out. */
    for (struct wait_queue *queue = graph->queues; queue < graph->queues + graph->count; queue++)
        if (is_lock(queue))
            find_holder(&search, queue);
    for (struct wait_queue *queue = graph->queues; queue < graph->queues + graph->count; queue++)
        if (!is_lock(queue) && needs_holder(&search, queue))
            find_holder(&search, queue);
}
