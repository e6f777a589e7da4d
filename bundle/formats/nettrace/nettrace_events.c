#include "formats/nettrace/nettrace_events.h"

#include "formats/nettrace/nettrace_counters.h"
#include "formats/nettrace/nettrace_name.h"

/* Shorter waits for a lock are only summed. */
#define LONG_WAIT (50 * MILLISECOND)

enum { INSTANCE_BYTES = 2, OLDEST_GENERATION = 2 };

static void increment_counter(struct nettrace *process, const char *name, const struct nettrace_event *event,
                              double amount) {
    nettrace_counters_add(process, name, true, (struct point){event->time, amount});
}

static void add_sum(struct nettrace *process, enum nettrace_sum_kind kind, struct nettrace_event *event,
                    int64_t amount) {
    uint32_t type = nettrace_process_intern(process, nettrace_metadata_utf16(&event->payload, &process->scratch[0]));
    struct nettrace_key key = {kind, nettrace_process_second(process, event->time), event->stack, type};
    nettrace_process_add_sum(process, (struct nettrace_sum){key, 1, amount});
}

static void handle_method(struct nettrace *process, struct nettrace_event *event) {
    struct cursor *in = &event->payload;
    cursor_bytes(in, 8 + 8); /* its id and its module's */
    uint64_t start = cursor_little_endian(in, 8);
    uint64_t size = cursor_little_endian(in, 4);
    cursor_bytes(in, 4 + 4); /* token and flags */
    struct bytes type = nettrace_metadata_utf16(in, &process->scratch[0]);
    struct bytes method = nettrace_metadata_utf16(in, &process->scratch[1]);
    if (in->overrun)
        return;
    buffer_set_length(&process->scratch[2], 0);
    nettrace_name_add(&process->scratch[2], type, method);
    uint64_t name = nettrace_process_intern(process, buffer_bytes(&process->scratch[2]));
    bool is_state_machine =
        bytes_is(method, "MoveNext") && !bytes_ends_with(buffer_bytes(&process->scratch[2]), ".MoveNext");
    vec_push(&process->methods, (struct address_range){start, start + size, name * 2 + (is_state_machine ? 1 : 0)});
    process->memory_used += sizeof(struct address_range);
}

static void handle_rundown_end(struct nettrace *process, struct nettrace_event *event) {
    (void)event;
    process->has_rundown = true;
}

static void handle_gc_start(struct nettrace *process, struct nettrace_event *event) {
    cursor_bytes(&event->payload, 4); /* the collection's number */
    increment_counter(process, "gc_collections", event, 1);
    if (cursor_little_endian(&event->payload, 4) == OLDEST_GENERATION)
        increment_counter(process, "gc_full_collections", event, 1);
}

/* Has the size and the promoted bytes of three generations and the large objects. Later versions add the pinned
 * objects. */
static void handle_heap_stats(struct nettrace *process, struct nettrace_event *event) {
    enum { PINNED_HEAP = 4, BYTES_BEFORE_PINNED = 8 + 8 + 4 + 4 + 4 + INSTANCE_BYTES };
    double size = 0;
    for (int heap = 0; heap <= PINNED_HEAP; heap++) {
        if (heap == PINNED_HEAP)
            cursor_bytes(&event->payload, BYTES_BEFORE_PINNED);
        size += (double)cursor_little_endian(&event->payload, 8);
        cursor_bytes(&event->payload, 8);
    }
    nettrace_counters_add(process, "heap_after_gc_bytes", false, (struct point){event->time, size});
}

/* The sample profiler also suspends threads, so the reason must be checked. */
static void handle_suspend(struct nettrace *process, struct nettrace_event *event) {
    enum { FOR_GC = 1, FOR_GC_PREPARATION = 6 };
    uint64_t reason = cursor_little_endian(&event->payload, 4);
    bool is_gc = reason == FOR_GC || reason == FOR_GC_PREPARATION;
    nettrace_process_thread(process, event->thread)->suspend_start = is_gc ? event->time : 0;
    vec_last(&process->traces)->has_collections = true;
}

static void handle_resume(struct nettrace *process, struct nettrace_event *event) {
    struct nettrace_thread *thread = nettrace_process_thread(process, event->thread);
    if (thread->suspend_start && event->time > thread->suspend_start)
        increment_counter(process, "gc_pause_seconds", event, timestamp_seconds(event->time - thread->suspend_start));
    thread->suspend_start = 0;
}

/* The runtime sends one for about every 100 KB allocated, with the type of the object that crossed that mark. */
static void handle_allocation(struct nettrace *process, struct nettrace_event *event) {
    uint64_t bytes = cursor_little_endian(&event->payload, 4);
    cursor_bytes(&event->payload, 4 + INSTANCE_BYTES);
    uint64_t bytes_64 = cursor_little_endian(&event->payload, 8);
    cursor_bytes(&event->payload, process->pointer_size);
    add_sum(process, SUM_ALLOCATIONS, event, (int64_t)(MAX(bytes, bytes_64) & INT64_MAX));
}

static void handle_exception(struct nettrace *process, struct nettrace_event *event) {
    add_sum(process, SUM_EXCEPTIONS, event, 1);
}

static void handle_contention(struct nettrace *process, struct nettrace_event *event) {
    cursor_bytes(&event->payload, 1 + INSTANCE_BYTES);
    uint64_t lock = cursor_little_endian(&event->payload, process->pointer_size);
    cursor_bytes(&event->payload, process->pointer_size);
    uint64_t owner = cursor_little_endian(&event->payload, 8);
    nettrace_process_thread(process, event->thread)->wait =
        (struct nettrace_wait){event->thread, lock, owner, event->stack, event->time, INT64_MAX};
}

static void end_wait(struct nettrace *process, struct nettrace_wait *wait, int64_t now) {
    struct nettrace_key key = {SUM_CONTENTION, nettrace_process_second(process, now), wait->stack, 0};
    nettrace_process_add_sum(process, (struct nettrace_sum){key, 1, MAX(now - wait->start, 0)});
    if (wait->end - wait->start >= LONG_WAIT) {
        vec_push(&process->waits, *wait);
        process->memory_used += sizeof *wait;
    }
    wait->start = 0;
}

static void handle_contention_end(struct nettrace *process, struct nettrace_event *event) {
    struct nettrace_thread *thread = nettrace_process_thread(process, event->thread);
    thread->last_lock = event->time;
    thread->wait.end = event->time;
    if (thread->wait.start)
        end_wait(process, &thread->wait, event->time);
}

static void handle_pool_change(struct nettrace *process, struct nettrace_event *event) {
    enum { STARVATION = 6, COOPERATIVE_BLOCKING = 8 };
    cursor_bytes(&event->payload, 8 + 4);
    uint64_t reason = cursor_little_endian(&event->payload, 4);
    if (reason == STARVATION || reason == COOPERATIVE_BLOCKING)
        increment_counter(process, "threadpool_starved", event, 1);
}

static const struct {
    enum nettrace_provider provider;
    uint32_t id;
    void (*handle)(struct nettrace *process, struct nettrace_event *event);
} handlers[] = {
    {NETTRACE_RUNTIME, 1, handle_gc_start},        {NETTRACE_RUNTIME, 3, handle_resume},
    {NETTRACE_RUNTIME, 4, handle_heap_stats},      {NETTRACE_RUNTIME, 9, handle_suspend},
    {NETTRACE_RUNTIME, 10, handle_allocation},     {NETTRACE_RUNTIME, 55, handle_pool_change},
    {NETTRACE_RUNTIME, 80, handle_exception},      {NETTRACE_RUNTIME, 81, handle_contention},
    {NETTRACE_RUNTIME, 91, handle_contention_end}, {NETTRACE_RUNTIME, 143, handle_method},
    {NETTRACE_RUNDOWN, 143, handle_method},        {NETTRACE_RUNDOWN, 144, handle_method},
    {NETTRACE_RUNDOWN, 146, handle_rundown_end},
};

void nettrace_events_handle(struct nettrace *process, struct nettrace_event *event) {
    for (size_t i = 0; i < COUNT_OF(handlers); i++)
        if (handlers[i].provider == event->type->provider && handlers[i].id == event->type->id)
            handlers[i].handle(process, event);
}

/* Counters get a point at each end of the trace, so that their rates cover all of it. */
void nettrace_events_finish(struct nettrace *process) {
    static const char *const totals[] = {"gc_pause_seconds", "gc_collections", "gc_full_collections",
                                         "threadpool_starved"};
    const struct nettrace_trace *trace = vec_last(&process->traces);
    vec_each(thread, &process->threads) {
        if (thread->wait.start)
            end_wait(process, &thread->wait, trace->end);
        thread->suspend_start = 0;
    }
    bool has_gc_events = trace->has_collections || (trace->has_runtime_events && trace->has_counters);
    for (size_t i = 0; has_gc_events && i < COUNT_OF(totals); i++) {
        nettrace_counters_add(process, totals[i], true, (struct point){trace->start - MILLISECOND, 0});
        nettrace_counters_add(process, totals[i], true, (struct point){trace->end + MILLISECOND, 0});
    }
}
