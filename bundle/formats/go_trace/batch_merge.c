#include "formats/go_trace/batch_merge.h"

#include "base/limit.h"

/* Every stalled stream is checked after each event. A valid trace stalls only a few, and briefly. */
enum { MAX_STALLED = 64 };

struct merge_run {
    struct batch_merge *merge;
    struct bytes data;
    const struct trace_decoder *decoder;
    struct event_stream **heap; /* a min-heap by `ticks` */
    size_t count;
    struct event_stream *stalled[MAX_STALLED]; /* those whose next event is not ready, the earliest first */
    size_t stalled_count;
    bool damaged;
};

void batch_merge_init(struct batch_merge *merge, struct arena *arena) {
    *merge = (struct batch_merge){.arena = arena, .writers = interner_new()};
}

void batch_merge_free(struct batch_merge *merge) {
    interner_free(merge->writers);
    vec_free(&merge->streams);
    vec_free(&merge->active);
    vec_free(&merge->batches);
}

struct event_stream *batch_merge_stream(struct batch_merge *merge, uint64_t writer) {
    if (merge->streams.count == limit_value(LIMIT_TRACE_GOROUTINES) &&
        interner_find(merge->writers, KEY_OF(writer)) == INTERNER_NOT_FOUND) {
        merge->over_limit = true;
        return merge->streams.items[0];
    }
    struct event_stream **stream = vec_at(&merge->streams, interner_add(merge->writers, KEY_OF(writer)));
    if (!*stream)
        *stream = arena_one(merge->arena, struct event_stream);
    return *stream;
}

void batch_merge_add_batch(struct batch_merge *merge, uint64_t writer, uint64_t ticks, size_t offset, size_t length) {
    if (length == 0)
        return;
    struct event_stream *stream = batch_merge_stream(merge, writer);
    vec_push(&merge->batches, (struct trace_batch){ticks, (uint32_t)offset, (uint32_t)length, 0});
    uint32_t number = (uint32_t)merge->batches.count;
    if (stream->next_batch) {
        merge->batches.items[stream->last_batch - 1].next = number;
    } else {
        stream->next_batch = number;
        vec_push(&merge->active, stream);
    }
    stream->last_batch = number;
}

/* Decodes the stream's next event. Returns false if it has no more. */
static bool advance_stream(struct merge_run *run, struct event_stream *stream) {
    for (;;) {
        while (cursor_remaining(&stream->in)) {
            bool found = run->decoder->decode(stream);
            if (stream->in.overrun) {
                run->damaged = true;
                return false;
            }
            if (found)
                return true;
        }
        if (!stream->next_batch)
            return false;
        const struct trace_batch *batch = &run->merge->batches.items[stream->next_batch - 1];
        stream->in = cursor_over(bytes_prefix(bytes_skip(run->data, batch->offset), batch->length));
        stream->ticks = batch->ticks;
        stream->next_batch = batch->next;
    }
}

static void heap_push(struct merge_run *run, struct event_stream *stream) {
    size_t i = run->count++;
    while (i > 0) {
        size_t parent = (i - 1) / 2;
        if (run->heap[parent]->ticks <= stream->ticks)
            break;
        run->heap[i] = run->heap[parent];
        i = parent;
    }
    run->heap[i] = stream;
}

static inline void heap_replace_top(struct merge_run *run, struct event_stream *stream) {
    struct event_stream **heap = run->heap;
    size_t i = 0;
    for (size_t child = 1; child < run->count; child = 2 * i + 1) {
        if (child + 1 < run->count && heap[child + 1]->ticks < heap[child]->ticks)
            child++;
        if (stream->ticks <= heap[child]->ticks)
            break;
        heap[i] = heap[child];
        i = child;
    }
    heap[i] = stream;
}

static void heap_pop(struct merge_run *run) {
    run->count--;
    heap_replace_top(run, run->heap[run->count]);
}

/* Handles the first stalled event that has become ready, or forces one if the merge cannot go on otherwise.
 * Returns whether it handled one. */
static bool run_stalled_event(struct merge_run *run, struct trace_replay *replay) {
    size_t i = 0;
    while (i < run->stalled_count && !run->decoder->is_ready(replay, run->stalled[i]))
        i++;
    if (i == run->stalled_count) {
        if (run->count && run->stalled_count < MAX_STALLED)
            return false;
        run->merge->forced_events++;
        i = 0;
    }
    struct event_stream *stream = run->stalled[i];
    run->stalled_count--;
    for (; i < run->stalled_count; i++)
        run->stalled[i] = run->stalled[i + 1];
    run->decoder->handle(replay, stream);
    if (advance_stream(run, stream))
        heap_push(run, stream);
    return true;
}

/* Handles the earliest event in the heap, or stalls its stream. */
static void run_earliest_event(struct merge_run *run, struct trace_replay *replay) {
    struct event_stream *stream = run->heap[0];
    if (!run->decoder->is_ready(replay, stream)) {
        run->stalled[run->stalled_count++] = stream;
        heap_pop(run);
        return;
    }
    run->decoder->handle(replay, stream);
    if (advance_stream(run, stream))
        heap_replace_top(run, stream);
    else
        heap_pop(run);
}

bool batch_merge_run(struct batch_merge *merge, struct bytes data, const struct trace_decoder *decoder,
                     struct trace_replay *replay) {
    AUTO_FREE struct event_stream **heap = xcalloc(merge->active.count + 1, sizeof(struct event_stream *));
    struct merge_run run = {.merge = merge, .data = data, .decoder = decoder, .heap = heap};
    vec_each(stream, &merge->active)
        if (advance_stream(&run, *stream))
            heap_push(&run, *stream);
    while (!run.damaged && (run.count || run.stalled_count)) {
        if (run.stalled_count && run_stalled_event(&run, replay))
            continue;
        run_earliest_event(&run, replay);
    }
    merge->active.count = 0;
    merge->batches.count = 0;
    return !run.damaged;
}
