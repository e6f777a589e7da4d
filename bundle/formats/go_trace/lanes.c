#include "formats/go_trace/lanes.h"

#include "base/limit.h"

/* Each is asked again after every event. In a sound trace, they are a few, and only for a moment. */
enum { MOST_STALLED = 64 };

struct merge {
    struct lanes *lanes;
    struct bytes data;
    const struct dialect *dialect;
    struct lane **heap; /* the earliest on top */
    size_t count;
    struct lane *stalled[MOST_STALLED]; /* their events are not due; the earliest first */
    size_t stalled_count;
    bool damaged;
};

void lanes_init(struct lanes *lanes, struct arena *arena) {
    *lanes = (struct lanes){.arena = arena, .writers = interner_new()};
}

void lanes_free(struct lanes *lanes) {
    interner_free(lanes->writers);
    vec_free(&lanes->all);
    vec_free(&lanes->filled);
    vec_free(&lanes->batches);
}

struct lane *lanes_get(struct lanes *lanes, uint64_t writer) {
    if (lanes->all.count == limit_value(LIMIT_ON_TRACE_GOROUTINES) &&
        interner_find(lanes->writers, KEY_OF(writer)) == INTERNER_ABSENT) {
        lanes->full = true;
        return lanes->all.items[0];
    }
    struct lane **lane = vec_at(&lanes->all, interner_add(lanes->writers, KEY_OF(writer)));
    if (!*lane)
        *lane = arena_one(lanes->arena, struct lane);
    return *lane;
}

void lanes_add_batch(struct lanes *lanes, uint64_t writer, uint64_t ticks, size_t offset, size_t length) {
    if (length == 0)
        return;
    struct lane *lane = lanes_get(lanes, writer);
    vec_push(&lanes->batches, (struct lane_batch){ticks, (uint32_t)offset, (uint32_t)length, 0});
    uint32_t number = (uint32_t)lanes->batches.count;
    if (lane->next_batch) {
        lanes->batches.items[lane->last_batch - 1].next = number;
    } else {
        lane->next_batch = number;
        vec_push(&lanes->filled, lane);
    }
    lane->last_batch = number;
}

/* False where the lane has no more events. */
static bool step(struct merge *merge, struct lane *lane) {
    for (;;) {
        while (cursor_left(&lane->in)) {
            bool found = merge->dialect->decode(lane);
            merge->damaged |= lane->in.overrun;
            if (found || lane->in.overrun)
                return !lane->in.overrun;
        }
        if (!lane->next_batch)
            return false;
        const struct lane_batch *batch = &merge->lanes->batches.items[lane->next_batch - 1];
        lane->in = cursor_over(bytes_prefix(bytes_skip(merge->data, batch->offset), batch->length));
        lane->ticks = batch->ticks;
        lane->next_batch = batch->next;
    }
}

static void push(struct merge *merge, struct lane *lane) {
    size_t at = merge->count++;
    for (; at > 0 && lane->ticks < merge->heap[(at - 1) / 2]->ticks; at = (at - 1) / 2)
        merge->heap[at] = merge->heap[(at - 1) / 2];
    merge->heap[at] = lane;
}

static inline void replace_top(struct merge *merge, struct lane *lane) {
    struct lane **heap = merge->heap;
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
static bool release(struct merge *merge, struct replay *replay) {
    size_t at = 0;
    while (at < merge->stalled_count && !merge->dialect->is_due(replay, merge->stalled[at]))
        at++;
    if (at == merge->stalled_count) {
        if (merge->count && merge->stalled_count < MOST_STALLED)
            return false;
        merge->lanes->forced++;
        at = 0;
    }
    struct lane *lane = merge->stalled[at];
    for (merge->stalled_count--; at < merge->stalled_count; at++)
        merge->stalled[at] = merge->stalled[at + 1];
    merge->dialect->play(replay, lane);
    if (step(merge, lane))
        push(merge, lane);
    return true;
}

bool lanes_merge(struct lanes *lanes, struct bytes data, const struct dialect *dialect, struct replay *replay) {
    AUTO_FREE struct lane **heap = xcalloc(lanes->filled.count + 1, sizeof(struct lane *));
    struct merge merge = {.lanes = lanes, .data = data, .dialect = dialect, .heap = heap};
    vec_each(lane, &lanes->filled)
        if (step(&merge, *lane))
            push(&merge, *lane);
    while (!merge.damaged && (merge.count || merge.stalled_count)) {
        if (merge.stalled_count && release(&merge, replay))
            continue;
        struct lane *lane = heap[0];
        bool due = dialect->is_due(replay, lane);
        if (due)
            dialect->play(replay, lane);
        else
            merge.stalled[merge.stalled_count++] = lane;
        replace_top(&merge, due && step(&merge, lane) ? lane : heap[--merge.count]);
    }
    lanes->filled.count = lanes->batches.count = 0;
    return !merge.damaged;
}
