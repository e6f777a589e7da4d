#include "formats/go_trace/trace_v1.h"

#include "base/limit.h"
#include "base/units.h"

/* clang-format off */
enum {
    BATCH = 1, FREQUENCY, STACK, GOMAXPROCS, PROC_START, PROC_STOP, GC_START, GC_DONE, PAUSE_START, PAUSE_DONE,
    SWEEP_START, SWEEP_DONE, GO_CREATE, GO_START, GO_END, GO_STOP, GO_SCHED, GO_PREEMPT, GO_SLEEP, GO_BLOCK, GO_UNBLOCK,
    BLOCK_SEND, BLOCK_RECEIVE, BLOCK_SELECT, BLOCK_SYNC, BLOCK_CONDITION, BLOCK_NET,
    SYSCALL, SYSCALL_EXIT, SYSCALL_BLOCK, GO_WAITING, GO_IN_SYSCALL, HEAP_ALLOC, HEAP_GOAL, TIMER_GOROUTINE,
    FUTILE_WAKEUP, STRING, GO_START_LOCAL, GO_UNBLOCK_LOCAL, SYSCALL_EXIT_LOCAL, GO_START_LABEL, BLOCK_GC,
    ASSIST_START, ASSIST_DONE, TASK_CREATE, TASK_END, USER_REGION, USER_LOG, CPU_SAMPLE, TYPE_COUNT
};
/* clang-format on */

enum { LENGTH_PREFIXED = 3, FIRST_VERSION_WITH_ALL_PAUSES = 21 };

/* The reason strings that the v2 format has for these events. */
static const char *const block_reasons[TYPE_COUNT] = {
    [GO_STOP] = "forever",      [GO_SLEEP] = "sleep",
    [GO_BLOCK] = "unspecified", [BLOCK_SEND] = "chan send",
    [BLOCK_SELECT] = "select",  [BLOCK_RECEIVE] = "chan receive",
    [BLOCK_SYNC] = "sync",      [BLOCK_CONDITION] = "sync.(*Cond).Wait",
    [BLOCK_NET] = "network",    [BLOCK_GC] = "GC mark assist wait for work",
};

static const char *const pause_reasons[] = {
    "unknown",
    "GC mark termination",
    "GC sweep termination",
    "write heap dump",
    "goroutine profile",
    "goroutine profile cleanup",
    "all goroutines stack trace",
    "read mem stats",
    "AllThreadsSyscall",
    "GOMAXPROCS",
    "start trace",
    "stop trace",
};

/* Consumes an event from `in`, which is not empty, and returns its type. Sets `numbers` to its varint arguments. */
static inline unsigned next_event(struct cursor *in, struct cursor *numbers) {
    unsigned type = *in->pos & 0x3fU;
    unsigned extra_count = *in->pos++ >> 6;
    *numbers = *in;
    if (type == STRING) {
        cursor_varint(in);
    } else if (extra_count == LENGTH_PREFIXED) {
        *numbers = cursor_over(cursor_bytes(in, cursor_varint(in)));
    } else {
        for (unsigned i = 0; i <= extra_count; i++)
            cursor_varint(in);
        numbers->end = in->pos;
    }
    if (type == STRING || type == USER_LOG)
        cursor_bytes(in, cursor_varint(in));
    return type;
}

static bool decode_event(struct event_stream *stream) {
    struct cursor numbers;
    unsigned type = next_event(&stream->in, &numbers);
    if (type <= STACK || type == STRING || type == TIMER_GOROUTINE || type == CPU_SAMPLE)
        return false;
    stream->type = type;
    stream->ticks += cursor_varint(&numbers);
    for (size_t i = 0; i < TRACE_EVENT_MAX_ARGUMENTS; i++)
        stream->arguments[i] = cursor_remaining(&numbers) ? cursor_varint(&numbers) : 0;
    return true;
}

/* An event has a sequence number unless it is "local", that is, on the same processor as the goroutine's last event. */
static bool is_ready(struct trace_replay *replay, const struct event_stream *stream) {
    bool is_start = stream->type == GO_START || stream->type == GO_START_LABEL;
    if (!is_start && stream->type != GO_UNBLOCK && stream->type != SYSCALL_EXIT)
        return true;
    const struct trace_goroutine *goroutine = goroutine_table_find(&replay->scheduler.goroutines, stream->arguments[0]);
    if (!goroutine || stream->arguments[1] > goroutine->sequence + 1)
        return false;
    if (is_start)
        return goroutine->activity == ACTIVITY_RUNNABLE;
    return goroutine->activity >= ACTIVITY_SYSCALL;
}

static struct trace_goroutine *event_goroutine(struct trace_replay *replay, const struct event_stream *stream,
                                               bool has_sequence) {
    struct trace_goroutine *goroutine = goroutine_table_find(&replay->scheduler.goroutines, stream->arguments[0]);
    if (goroutine)
        goroutine->sequence = has_sequence ? stream->arguments[1] : goroutine->sequence + 1;
    return goroutine;
}

static uint32_t stack_argument(struct trace_replay *replay, const struct event_stream *stream, size_t argument) {
    return trace_dictionary_stack(&replay->dictionary, stream->arguments[argument]);
}

static void set_activity_at(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                            enum goroutine_activity activity, uint32_t stack, uint64_t time) {
    uint64_t now = scheduler->now;
    scheduler->now = MIN(time, now);
    trace_scheduler_set_activity(scheduler, goroutine, activity, stack);
    scheduler->now = now;
}

/* Only a system call that blocks has an end event. Like Go's own reader, count each other call as a nanosecond. */
static void finish_syscall(struct trace_scheduler *scheduler, struct event_stream *stream) {
    if (stream->type == SYSCALL_BLOCK)
        set_activity_at(scheduler, stream->goroutine, ACTIVITY_SYSCALL, stream->syscall_stack, stream->syscall_time);
    else
        trace_totals_add(&scheduler->totals, (struct trace_total_key){PROFILE_SYSCALL, stream->syscall_stack, 0, 0}, 1);
    stream->syscall_time = 0;
}

static void handle_syscall(struct trace_replay *replay, struct event_stream *stream) {
    struct trace_scheduler *scheduler = &replay->scheduler;
    if (stream->type == SYSCALL) {
        stream->syscall_time = scheduler->now++;
        stream->syscall_stack = stack_argument(replay, stream, 0);
    } else if (stream->type == SYSCALL_BLOCK) {
        if (stream->goroutine && stream->goroutine->activity != ACTIVITY_SYSCALL)
            trace_scheduler_set_activity(scheduler, stream->goroutine, ACTIVITY_SYSCALL, 0);
        stream->goroutine = NULL;
    } else { /* The exit is written only once the goroutine has a processor, but it carries its real time. */
        bool has_sequence = stream->type == SYSCALL_EXIT;
        uint64_t ticks = stream->arguments[has_sequence ? 2 : 1];
        uint64_t time = ticks ? trace_replay_time(replay, ticks) : scheduler->now;
        set_activity_at(scheduler, event_goroutine(replay, stream, has_sequence), ACTIVITY_RUNNABLE, 0, time);
    }
}

static void handle_create(struct trace_replay *replay, struct event_stream *stream) {
    uint32_t start_stack = stack_argument(replay, stream, 1);
    if (replay->in_initial_listing)
        trace_scheduler_observe(&replay->scheduler, stream->arguments[0], ACTIVITY_RUNNABLE, start_stack, 0);
    else
        trace_scheduler_spawn(&replay->scheduler, stream->arguments[0], ACTIVITY_RUNNABLE, start_stack,
                              stack_argument(replay, stream, 2));
}

/* Corrects the initial listing, which reports every goroutine as runnable. */
static void handle_status(struct trace_replay *replay, struct event_stream *stream) {
    struct trace_goroutine *goroutine = event_goroutine(replay, stream, false);
    if (goroutine)
        goroutine->activity = stream->type == GO_WAITING ? ACTIVITY_OTHER : ACTIVITY_SYSCALL;
}

static void handle_start(struct trace_replay *replay, struct event_stream *stream) {
    stream->goroutine = event_goroutine(replay, stream, stream->type != GO_START_LOCAL);
    trace_scheduler_set_activity(&replay->scheduler, stream->goroutine, ACTIVITY_RUNNING, 0);
}

static void handle_stop(struct trace_replay *replay, struct event_stream *stream) {
    uint32_t stack = stack_argument(replay, stream, 0);
    const char *reason = block_reasons[stream->type];
    if (reason) {
        uint32_t *reason_id = &replay->v1_reasons[stream->type];
        if (!*reason_id)
            *reason_id = trace_dictionary_add(&replay->dictionary, bytes_of(reason));
        trace_scheduler_block(&replay->scheduler, stream->goroutine, *reason_id, stack);
    } else {
        enum goroutine_activity activity = stream->type == GO_END ? ACTIVITY_GONE : ACTIVITY_RUNNABLE;
        trace_scheduler_set_activity(&replay->scheduler, stream->goroutine, activity, stack);
    }
    stream->goroutine = NULL;
}

static void handle_unblock(struct trace_replay *replay, struct event_stream *stream) {
    bool has_sequence = stream->type == GO_UNBLOCK;
    trace_scheduler_unblock(&replay->scheduler, event_goroutine(replay, stream, has_sequence), stream->goroutine,
                            stack_argument(replay, stream, has_sequence ? 2 : 1));
}

static void handle_pause(struct trace_replay *replay, struct event_stream *stream) {
    uint64_t kind = stream->arguments[0];
    if (replay->version < FIRST_VERSION_WITH_ALL_PAUSES)
        kind++; /* these versions have no "unknown" at 0 */
    if (kind >= COUNT_OF(pause_reasons))
        kind = 0;
    const char *reason = pause_reasons[kind];
    if (stream->type == PAUSE_START)
        trace_scheduler_begin_pause(&replay->scheduler, trace_dictionary_add(&replay->dictionary, bytes_of(reason)), 0);
    else
        trace_scheduler_end_pause(&replay->scheduler);
}

static void handle_gc(struct trace_replay *replay, struct event_stream *stream) {
    if (stream->type == ASSIST_START)
        trace_scheduler_begin_assist(&replay->scheduler, stream->goroutine, stack_argument(replay, stream, 0));
    else if (stream->type == ASSIST_DONE)
        trace_scheduler_end_assist(&replay->scheduler, stream->goroutine);
    else
        trace_scheduler_set_gc_active(&replay->scheduler, stream->type == GC_START);
}

static void handle_gauge(struct trace_replay *replay, struct event_stream *stream) {
    enum trace_track track = TRACK_HEAP;
    if (stream->type == HEAP_GOAL) {
        track = TRACK_HEAP_GOAL;
    } else if (stream->type == GOMAXPROCS) {
        track = TRACK_PROCESSORS;
        replay->in_initial_listing = false;
    }
    trace_scheduler_set_gauge(&replay->scheduler, track, stream->arguments[0]);
}

/* clang-format off */
static void (*const handlers[TYPE_COUNT])(struct trace_replay *replay, struct event_stream *stream) = {
    [GO_CREATE] = handle_create, [GO_WAITING] = handle_status, [GO_IN_SYSCALL] = handle_status,
    [GO_START] = handle_start, [GO_START_LOCAL] = handle_start, [GO_START_LABEL] = handle_start,
    [GO_END] = handle_stop, [GO_STOP] = handle_stop, [GO_SCHED] = handle_stop, [GO_PREEMPT] = handle_stop,
    [GO_SLEEP] = handle_stop, [GO_BLOCK] = handle_stop, [BLOCK_SEND] = handle_stop, [BLOCK_RECEIVE] = handle_stop,
    [BLOCK_SELECT] = handle_stop, [BLOCK_SYNC] = handle_stop, [BLOCK_CONDITION] = handle_stop, [BLOCK_NET] = handle_stop,
    [BLOCK_GC] = handle_stop, [GO_UNBLOCK] = handle_unblock, [GO_UNBLOCK_LOCAL] = handle_unblock,
    [SYSCALL] = handle_syscall, [SYSCALL_BLOCK] = handle_syscall,
    [SYSCALL_EXIT] = handle_syscall, [SYSCALL_EXIT_LOCAL] = handle_syscall,
    [PAUSE_START] = handle_pause, [PAUSE_DONE] = handle_pause, [GC_START] = handle_gc, [GC_DONE] = handle_gc,
    [ASSIST_START] = handle_gc, [ASSIST_DONE] = handle_gc,
    [HEAP_ALLOC] = handle_gauge, [HEAP_GOAL] = handle_gauge, [GOMAXPROCS] = handle_gauge,
};
/* clang-format on */

static void handle_event(struct trace_replay *replay, struct event_stream *stream) {
    trace_replay_advance(replay, stream->ticks);
    if (stream->syscall_time)
        finish_syscall(&replay->scheduler, stream);
    if (handlers[stream->type])
        handlers[stream->type](replay, stream);
}

struct trace_v1_batch {
    uint64_t processor, ticks;
    size_t offset;
};

/* Finds the definitions and the batches, which have no length field. Returns the length of the valid part of `data`,
 * and sets `last_type` to the type of the last event in that part. */
static size_t index_batches(struct trace_replay *replay, struct bytes data, unsigned *last_type) {
    struct cursor in = cursor_over(data);
    struct trace_v1_batch batch = {0};
    size_t valid_length = 0;
    for (struct cursor numbers; cursor_remaining(&in); valid_length = data.length - cursor_remaining(&in)) {
        unsigned type = next_event(&in, &numbers);
        if (in.overrun || type == 0 || type >= TYPE_COUNT || replay->merge.batches.count > data.length / 8)
            break;
        if (type == STRING) {
            trace_dictionary_define_string(&replay->dictionary, &numbers);
        } else if (type == STACK) {
            trace_dictionary_define_stack(&replay->dictionary, &numbers);
        } else if (type == FREQUENCY) {
            uint64_t frequency = cursor_varint(&numbers);
            replay->tick_ns = frequency ? (double)SECOND / (double)frequency : 0;
        } else if (type == BATCH) {
            batch_merge_add_batch(&replay->merge, batch.processor, batch.ticks, batch.offset,
                                  valid_length - batch.offset);
            batch.processor = cursor_varint(&numbers);
            batch.ticks = cursor_varint(&numbers);
            batch.offset = data.length - cursor_remaining(&in);
            if (valid_length == 0 || batch.ticks < replay->base_ticks)
                replay->base_ticks = batch.ticks;
        }
        if (numbers.overrun)
            break;
        *last_type = type;
    }
    if (valid_length > batch.offset)
        batch_merge_add_batch(&replay->merge, batch.processor, batch.ticks, batch.offset, valid_length - batch.offset);
    return valid_length;
}

static struct error *replay_batches(struct trace_replay *replay, struct bytes data) {
    static const struct trace_decoder decoder = {decode_event, is_ready, handle_event};
    replay->in_initial_listing = true;
    struct error *err = trace_replay_run(replay, data, &decoder);
    vec_each(stream, &replay->merge.streams)
        if ((*stream)->syscall_time)
            finish_syscall(&replay->scheduler, *stream);
    return err;
}

/* The format has no end mark. But stacks are numbered from 1 and written in the order of a hash table, so a file that
 * ends between two of them leaves a gap in the numbers, unless just the highest are missing. */
static bool has_all_stacks(const struct trace_dictionary *dictionary) {
    for (size_t number = 1; number < dictionary->stack_table.count; number++)
        if (!dictionary->stack_table.items[number].offset)
            return false;
    return true;
}

struct error *trace_v1_read(struct trace_replay *replay, struct stream *in) {
    struct bytes data;
    AUTO(error) read_err = stream_read_all_within(LIMIT_PROFILE_SIZE, in, &data);
    if (data.length == 0)
        return TAKE(read_err);
    trace_dictionary_start_generation(&replay->dictionary, data);
    unsigned last_type = 0;
    size_t valid_length = index_batches(replay, data, &last_type);
    if (replay->tick_ns <= 0) {
        replay->is_truncated = true;
        return error_new("it is cut off or damaged after %s, and before Go 1.22 a trace has its clock and its stacks "
                         "at the end",
                         units_size((double)valid_length).text);
    }
    struct error *err = NULL;
    if (!replay->skip_events)
        err = replay_batches(replay, data);
    if (!err && (valid_length < data.length || last_type != STACK || !has_all_stacks(&replay->dictionary))) {
        replay->is_truncated = true;
        return error_new("it is cut off or damaged among its stacks, so some are missing");
    }
    return err ? err : TAKE(read_err);
}
