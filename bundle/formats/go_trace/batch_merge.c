#include "formats/go_trace/batch_merge.h"

#include "base/limit.h"

/* Each is asked again after every event. In a sound trace, they are a few, and only for a moment. */
enum { MAX_STALLED = 64 };

struct merge_heap {
    struct batch_merge *batches;
    struct bytes data;
    const struct trace_decoder *decoder;
    struct event_stream **heap; /* the earliest on top */
    size_t count;
    struct event_stream *stalled[MAX_STALLED]; /* their events are not due; the earliest first */
    size_t stalled_count;
    bool damaged;
};

void batch_merge_init(struct batch_merge *lanes, struct arena *arena) {
    *lanes = (struct batch_merge){.arena = arena, .writers = interner_new()};
}

void batch_merge_free(struct batch_merge *lanes) {
    interner_free(lanes->writers);
    vec_free(&lanes->streams);
    vec_free(&lanes->active);
    vec_free(&lanes->batches);
}

struct event_stream *batch_merge_stream(struct batch_merge *lanes, uint64_t writer) {
    if (lanes->streams.count == limit_value(LIMIT_TRACE_GOROUTINES) &&
        interner_find(lanes->writers, KEY_OF(writer)) == INTERNER_NOT_FOUND) {
        lanes->over_limit = true;
        return lanes->streams.items[0];
    }
    struct event_stream **lane = vec_at(&lanes->streams, interner_add(lanes->writers, KEY_OF(writer)));
    if (!*lane)
        *lane = arena_one(lanes->arena, struct event_stream);
    return *lane;
}

void batch_merge_add_batch(struct batch_merge *lanes, uint64_t writer, uint64_t ticks, size_t offset, size_t length) {
    if (length == 0)
        return;
    struct event_stream *lane = batch_merge_stream(lanes, writer);
    vec_push(&lanes->batches, (struct trace_batch){ticks, (uint32_t)offset, (uint32_t)length, 0});
    uint32_t number = (uint32_t)lanes->batches.count;
    if (lane->next_batch) {
        lanes->batches.items[lane->last_batch - 1].next = number;
    } else {
        lane->next_batch = number;
        vec_push(&lanes->active, lane);
    }
    lane->last_batch = number;
}

/* False where the lane has no more events. */
static bool advance_stream(struct merge_heap *merge, struct event_stream *lane) {
    for (;;) {
        while (cursor_remaining(&lane->in)) {
            bool found = merge->decoder->decode(lane);
            merge->damaged |= lane->in.overrun;
            if (found || lane->in.overrun)
                return !lane->in.overrun;
        }
        if (!lane->next_batch)
            return false;
        const struct trace_batch *batch = &merge->batches->batches.items[lane->next_batch - 1];
        lane->in = cursor_over(bytes_prefix(bytes_skip(merge->data, batch->offset), batch->length));
        lane->ticks = batch->ticks;
        lane->next_batch = batch->next;
    }
}

static void heap_push(struct merge_heap *merge, struct event_stream *lane) {
    size_t at = merge->count++;
    for (; at > 0 && lane->ticks < merge->heap[(at - 1) / 2]->ticks; at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = lane;
}

static inline void heap_replace_top(struct merge_heap *merge, struct event_stream *lane) {
    struct event_stream **heap = merge->heap;
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < merge->count; at = child) {
        child += child + 1 < merge->count && heap[child + 1]->ticks < heap[child]->ticks;
        if (lane->ticks <= heap[child]->ticks)
            break;
        heap[at] = heap[child];
    }
    heap[at] = lane;
}

/* Plays a stalled lane's event if one has become due, or if there is no other way on. */
static bool run_stalled_event(struct merge_heap *merge, struct trace_replay *replay) {
    size_t at = 0;
    while (at < merge->stalled_count && !merge->decoder->is_ready(replay, merge->stalled[at]))
        at++;
    if (at == merge->stalled_count) {
        if (merge->count && merge->stalled_count < MAX_STALLED)
            return false;
        merge->batches->forced_events++;
        at = 0;
    }
    struct event_stream *lane = merge->stalled[at];
    for (merge->stalled_count--; at < merge->stalled_count; at++)
        merge->stalled[at] = merge->stalled[at + 1];
    merge->decoder->handle(replay, lane);
    if (advance_stream(merge, lane))
        heap_push(merge, lane);
    return true;
}

bool batch_merge_run(struct batch_merge *lanes, struct bytes data, const struct trace_decoder *dialect,
                     struct trace_replay *replay) {
    AUTO_FREE struct event_stream **heap = xcalloc(lanes->active.count + 1, sizeof(struct event_stream *));
    struct merge_heap merge = {.batches = lanes, .data = data, .decoder = dialect, .heap = heap};
    vec_each(lane, &lanes->active)
        if (advance_stream(&merge, *lane))
            heap_push(&merge, *lane);
    while (!merge.damaged && (merge.count || merge.stalled_count)) {
        if (merge.stalled_count && run_stalled_event(&merge, replay))
            continue;
        struct event_stream *lane = heap[0];
        bool due = dialect->is_ready(replay, lane);
        if (due)
            dialect->handle(replay, lane);
        else
            merge.stalled[merge.stalled_count++] = lane;
        heap_replace_top(&merge, due && advance_stream(&merge, lane) ? lane : heap[--merge.count]);
    }
    lanes->active.count = lanes->batches.count = 0;
    return !merge.damaged;
}
