#include "facts/waits/wait_graph.h"

#include "base/interner.h"
#include "facts/waits/holders.h"

const char *wait_graph_source_name(enum edge_source source) {
    static const char *const names[] = {NULL, "inferred", "profiled", "observed"};
    return names[source];
}

/* The address of the lock that the thread waits for, or 0. A JVM dump states it. In a Go dump it is the receiver of the
 * outermost locking method that shows one: the runtime's semaphore functions only get a field inside the lock. */
static uint64_t lock_address(struct frames *frames, const struct snapshot_thread *thread) {
    struct stack stack = pool_stack(frames->pool, thread->sample.stack);
    uint64_t address = 0;
    for (const struct object_ref *ref = thread->refs; ref && ref < thread->refs + thread->ref_count; ref++) {
        if (ref->use == OBJECT_AWAITED)
            return ref->address;
        if (ref->use != OBJECT_ARGUMENT || ref->may_be_stale || ref->position != 0 || ref->depth >= thread->site.depth)
            continue;
        if (frames_function_at(frames, stack, ref->depth)->is_method)
            address = ref->address;
    }
    return address;
}

static struct wait_queue new_queue(struct frames *frames, const struct snapshot_thread *thread) {
    struct wait_queue queue = {.waiter = thread, .could_be_held = true};
    if (!wait_is_lock(thread->site.wait))
        return queue;
    queue.address = lock_address(frames, thread);
    if (frames_function(frames, thread->site.function)->is_method)
        queue.object = holders_receiver(thread, thread->site.depth);
    if (queue.address && !holders_object_contains(frames->weights, queue.object, queue.address))
        queue.object = 0;
    return queue;
}

static void form_queues(struct arena *arena, struct frames *frames, struct thread_snapshot *snapshot,
                        struct wait_graph *graph) {
    AUTO(interner) keys = interner_new();
    AUTO_VEC(struct wait_queue) queues = {0};
    AUTO_FREE uint32_t *queue_of_thread = xcalloc(snapshot->count, sizeof *queue_of_thread);
    for (size_t i = 0; i < snapshot->count; i++) {
        const struct snapshot_thread *thread = &snapshot->threads[i];
        if (thread->site.wait == &wait_running)
            continue;
        struct wait_queue candidate = new_queue(frames, thread);
        uint64_t key[] = {candidate.address, 0, 0, (uint64_t)thread->owner};
        if (!candidate.address) {
            key[1] = thread->site.group;
            key[2] = candidate.object;
        }
        queue_of_thread[i] = interner_add(keys, KEY_OF(key));
        if (queue_of_thread[i] == queues.count)
            vec_push(&queues, candidate);
        struct wait_queue *queue = vec_at(&queues, queue_of_thread[i]);
        queue->count += thread->count;
        if (thread->site.wait->class == WAIT_WRITE_LOCK)
            queue->has_writer = true;
        if (thread->waited > queue->waiter->waited)
            queue->waiter = thread;
    }
    graph->queues = arena_copy_vec(arena, &queues);
    graph->count = queues.count;
    for (size_t i = 0; i < snapshot->count; i++)
        if (snapshot->threads[i].site.wait != &wait_running)
            snapshot->threads[i].queue = &graph->queues[queue_of_thread[i]];
}

/* `first` must be in a cycle. */
static void mark_cycle(struct wait_queue *first) {
    size_t length = 0;
    enum edge_source weakest = EDGE_OBSERVED;
    bool only_locks = true;
    const struct wait_queue *queue = first;
    do {
        length++;
        weakest = MIN(weakest, queue->holder.source);
        if (!wait_is_lock(queue->waiter->site.wait))
            only_locks = false;
        queue = wait_graph_next(queue);
    } while (queue != first);
    for (struct wait_queue *member = first; !member->cycle; member = wait_graph_next(member)) {
        member->cycle = length;
        member->cycle_source = weakest;
        member->cycle_of_locks = only_locks;
    }
}

/* Each queue has at most one successor, so a walk from each finds all cycles in linear time. A walk marks queues with
 * its own number, and has found a cycle if it meets that number again. */
static void find_cycles(struct wait_graph *graph) {
    AUTO_FREE size_t *walks = xcalloc(graph->count, sizeof *walks);
    for (size_t start = 0; start < graph->count; start++) {
        struct wait_queue *queue = &graph->queues[start];
        while (queue && !walks[queue - graph->queues]) {
            walks[queue - graph->queues] = start + 1;
            queue = wait_graph_next(queue);
        }
        if (queue && walks[queue - graph->queues] == start + 1)
            mark_cycle(queue);
    }
}

struct wait_graph wait_graph_build(struct arena *arena, const struct callgraph *callgraph,
                                   struct thread_snapshot *snapshot, const bool *unlockers, double *checks_left) {
    struct wait_graph graph = {.snapshot = snapshot};
    form_queues(arena, callgraph->frames, snapshot, &graph);
    holders_find(callgraph, &graph, unlockers, checks_left);
    find_cycles(&graph);
    return graph;
}

/* `copies` has an element for each thread of the snapshot, so that one thread gets one copy. */
static const struct snapshot_thread *copy_thread(struct arena *arena, const struct thread_snapshot *snapshot,
                                                 const struct snapshot_thread *thread,
                                                 struct snapshot_thread **copies) {
    struct snapshot_thread **copy = &copies[thread - snapshot->threads];
    if (!*copy) {
        *copy = arena_one(arena, struct snapshot_thread);
        **copy = *thread;
    }
    return *copy;
}

void wait_graph_detach(struct arena *arena, struct wait_graph *graph) {
    const struct thread_snapshot *snapshot = TAKE(graph->snapshot);
    AUTO_FREE struct snapshot_thread **copies = xcalloc(snapshot->count, sizeof(struct snapshot_thread *));
    for (struct wait_queue *queue = graph->queues; queue < graph->queues + graph->count; queue++) {
        queue->waiter = copy_thread(arena, snapshot, queue->waiter, copies);
        if (queue->holder.thread)
            queue->holder.thread = copy_thread(arena, snapshot, queue->holder.thread, copies);
    }
}
