/* The traces of Go 1.11 to 1.21. An idle processor's batch, the clock's frequency and all stacks are written only at
 * the end, so the whole file is held in memory. An event's first byte has its type and how many numbers follow. */
#include "base/limit.h"
#include "base/units.h"
#include "formats/go_trace/trace_replay.h"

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

/* The words that later formats have for these. */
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

/* Takes an event from `in`, which is not empty, and returns its type. `numbers` are those that it holds. */
static inline unsigned next_event(struct cursor *in, struct cursor *numbers) {
    unsigned type = *in->pos & 0x3fU;
    unsigned more = *in->pos++ >> 6;
    *numbers = *in;
    if (type == STRING) {
        cursor_varint(in);
    } else if (more == LENGTH_PREFIXED) {
        *numbers = cursor_over(cursor_bytes(in, cursor_varint(in)));
    } else {
        for (unsigned i = 0; i <= more; i++)
            cursor_varint(in);
        numbers->end = in->pos;
    }
    if (type == STRING || type == USER_LOG)
        cursor_bytes(in, cursor_varint(in));
    return type;
}

static bool decode_event(struct event_stream *lane) {
    struct cursor numbers;
    unsigned type = next_event(&lane->in, &numbers);
    if (type <= STACK || type == STRING || type == TIMER_GOROUTINE || type == CPU_SAMPLE)
        return false;
    lane->type = type;
    lane->ticks += cursor_varint(&numbers);
    for (size_t i = 0; i < TRACE_EVENT_MAX_ARGUMENTS; i++)
        lane->arguments[i] = cursor_remaining(&numbers) ? cursor_varint(&numbers) : 0;
    return true;
}

/* An event that is not local, which means on the processor of the goroutine's last, has a sequence number. */
static bool is_ready(struct trace_replay *replay, const struct event_stream *lane) {
    bool starts = lane->type == GO_START || lane->type == GO_START_LABEL;
    if (!starts && lane->type != GO_UNBLOCK && lane->type != SYSCALL_EXIT)
        return true;
    const struct trace_goroutine *goroutine = goroutine_table_find(&replay->scheduler.goroutines, lane->arguments[0]);
    return goroutine && lane->arguments[1] <= goroutine->sequence + 1 &&
           (starts ? goroutine->activity == ACTIVITY_RUNNABLE : goroutine->activity >= ACTIVITY_SYSCALL);
}

static struct trace_goroutine *event_goroutine(struct trace_replay *replay, const struct event_stream *lane,
                                               bool numbered) {
    struct trace_goroutine *goroutine = goroutine_table_find(&replay->scheduler.goroutines, lane->arguments[0]);
    if (goroutine)
        goroutine->sequence = numbered ? lane->arguments[1] : goroutine->sequence + 1;
    return goroutine;
}

static uint32_t stack_argument(struct trace_replay *replay, const struct event_stream *lane, size_t argument) {
    return trace_dictionary_stack(&replay->dictionary, lane->arguments[argument]);
}

static void set_activity_at(struct trace_scheduler *scheduler, struct trace_goroutine *goroutine,
                            enum goroutine_activity activity, uint32_t stack, uint64_t time) {
    uint64_t now = scheduler->now;
    scheduler->now = MIN(time, now);
    trace_scheduler_set_activity(scheduler, goroutine, activity, stack);
    scheduler->now = now;
}

/* Only a system call that blocks has an end. Go's reader gives each of the others a nanosecond. */
static void finish_syscall(struct trace_scheduler *scheduler, struct event_stream *lane) {
    if (lane->type == SYSCALL_BLOCK)
        set_activity_at(scheduler, lane->goroutine, ACTIVITY_SYSCALL, lane->syscall_stack, lane->syscall_time);
    else
        trace_totals_add(&scheduler->totals, (struct trace_total_key){PROFILE_SYSCALL, lane->syscall_stack, 0, 0}, 1);
    lane->syscall_time = 0;
}

static void handle_syscall(struct trace_replay *replay, struct event_stream *lane) {
    struct trace_scheduler *scheduler = &replay->scheduler;
    if (lane->type == SYSCALL) {
        lane->syscall_time = scheduler->now++;
        lane->syscall_stack = stack_argument(replay, lane, 0);
    } else if (lane->type == SYSCALL_BLOCK) {
        if (lane->goroutine && lane->goroutine->activity != ACTIVITY_SYSCALL)
            trace_scheduler_set_activity(scheduler, lane->goroutine, ACTIVITY_SYSCALL, 0);
        lane->goroutine = NULL;
    } else { /* The end is written once there is a processor to write it on, with the time at which it came. */
        uint64_t ticks = lane->arguments[lane->type == SYSCALL_EXIT ? 2 : 1];
        set_activity_at(scheduler, event_goroutine(replay, lane, lane->type == SYSCALL_EXIT), ACTIVITY_RUNNABLE, 0,
                        ticks ? trace_replay_time(replay, ticks) : scheduler->now);
    }
}

static void handle_create(struct trace_replay *replay, struct event_stream *lane) {
    uint32_t own = stack_argument(replay, lane, 1);
    if (replay->in_initial_listing)
        trace_scheduler_observe(&replay->scheduler, lane->arguments[0], ACTIVITY_RUNNABLE, own, 0);
    else
        trace_scheduler_spawn(&replay->scheduler, lane->arguments[0], ACTIVITY_RUNNABLE, own,
                              stack_argument(replay, lane, 2));
}

/* It corrects the listing, in which every goroutine was runnable. */
static void handle_status(struct trace_replay *replay, struct event_stream *lane) {
    struct trace_goroutine *goroutine = event_goroutine(replay, lane, false);
    if (goroutine)
        goroutine->activity = lane->type == GO_WAITING ? ACTIVITY_OTHER : ACTIVITY_SYSCALL;
}

static void handle_start(struct trace_replay *replay, struct event_stream *lane) {
    lane->goroutine = event_goroutine(replay, lane, lane->type != GO_START_LOCAL);
    trace_scheduler_set_activity(&replay->scheduler, lane->goroutine, ACTIVITY_RUNNING, 0);
}

static void handle_stop(struct trace_replay *replay, struct event_stream *lane) {
    uint32_t stack = stack_argument(replay, lane, 0);
    const char *reason = block_reasons[lane->type];
    uint32_t *known = &replay->v1_reasons[lane->type];
    if (reason && !*known)
        *known = trace_dictionary_add(&replay->dictionary, bytes_of(reason));
    if (reason)
        trace_scheduler_block(&replay->scheduler, lane->goroutine, *known, stack);
    else
        trace_scheduler_set_activity(&replay->scheduler, lane->goroutine,
                                     lane->type == GO_END ? ACTIVITY_GONE : ACTIVITY_RUNNABLE, stack);
    lane->goroutine = NULL;
}

static void handle_unblock(struct trace_replay *replay, struct event_stream *lane) {
    bool numbered = lane->type == GO_UNBLOCK;
    trace_scheduler_unblock(&replay->scheduler, event_goroutine(replay, lane, numbered), lane->goroutine,
                            stack_argument(replay, lane, numbered ? 2 : 1));
}

static void handle_pause(struct trace_replay *replay, struct event_stream *lane) {
    uint64_t kind = lane->arguments[0] + (replay->version < FIRST_VERSION_WITH_ALL_PAUSES);
    const char *reason = pause_reasons[kind < COUNT_OF(pause_reasons) ? kind : 0];
    if (lane->type == PAUSE_START)
        trace_scheduler_begin_pause(&replay->scheduler, trace_dictionary_add(&replay->dictionary, bytes_of(reason)), 0);
    else
        trace_scheduler_end_pause(&replay->scheduler);
}

static void handle_gc(struct trace_replay *replay, struct event_stream *lane) {
    if (lane->type == ASSIST_START)
        trace_scheduler_begin_assist(&replay->scheduler, lane->goroutine, stack_argument(replay, lane, 0));
    else if (lane->type == ASSIST_DONE)
        trace_scheduler_end_assist(&replay->scheduler, lane->goroutine);
    else
        trace_scheduler_set_gc_active(&replay->scheduler, lane->type == GC_START);
}

static void handle_gauge(struct trace_replay *replay, struct event_stream *lane) {
    enum trace_track track = lane->type == HEAP_ALLOC  ? TRACK_HEAP
                             : lane->type == HEAP_GOAL ? TRACK_HEAP_GOAL
                                                       : TRACK_PROCESSORS;
    replay->in_initial_listing &= lane->type != GOMAXPROCS;
    trace_scheduler_set_gauge(&replay->scheduler, track, lane->arguments[0]);
}

/* clang-format off */
static void (*const handlers[TYPE_COUNT])(struct trace_replay *replay, struct event_stream *lane) = {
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

static void handle_event(struct trace_replay *replay, struct event_stream *lane) {
    trace_replay_advance(replay, lane->ticks);
    if (lane->syscall_time)
        finish_syscall(&replay->scheduler, lane);
    if (handlers[lane->type])
        handlers[lane->type](replay, lane);
}

struct trace_v1_batch {
    uint64_t processor, ticks;
    size_t offset;
};

/* Finds the batches, which don't say how long they are, and the definitions. Returns how much of `data` is sound. */
static size_t index_batches(struct trace_replay *replay, struct bytes data) {
    struct cursor in = cursor_over(data);
    struct trace_v1_batch batch = {0};
    size_t sound = 0;
    for (struct cursor numbers; cursor_remaining(&in); sound = data.length - cursor_remaining(&in)) {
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
            batch_merge_add_batch(&replay->merge, batch.processor, batch.ticks, batch.offset, sound - batch.offset);
            batch.processor = cursor_varint(&numbers);
            batch.ticks = cursor_varint(&numbers);
            batch.offset = data.length - cursor_remaining(&in);
            replay->base_ticks = sound ? MIN(replay->base_ticks, batch.ticks) : batch.ticks;
        }
        if (numbers.overrun)
            break;
    }
    if (sound > batch.offset)
        batch_merge_add_batch(&replay->merge, batch.processor, batch.ticks, batch.offset, sound - batch.offset);
    return sound;
}

struct error *trace_v1_read(struct trace_replay *replay, struct stream *in) {
    static const struct trace_decoder dialect = {decode_event, is_ready, handle_event};
    struct bytes data;
    AUTO(error) failure = stream_read_all_within(LIMIT_PROFILE_SIZE, in, &data);
    if (data.length == 0)
        return TAKE(failure);
    trace_dictionary_start_generation(&replay->dictionary, data);
    size_t sound = index_batches(replay, data);
    if (replay->tick_ns <= 0)
        return error_new("it is cut off or damaged after %s, and before Go 1.22 a trace has its clock and its stacks "
                         "at the end",
                         units_size((double)sound).text);
    replay->in_initial_listing = true;
    struct error *err = trace_replay_run(replay, data, &dialect);
    vec_each(lane, &replay->merge.streams)
        if ((*lane)->syscall_time)
            finish_syscall(&replay->scheduler, *lane);
    if (!err && (sound < data.length || replay->dictionary.stack_table.count == 0))
        return error_new("it is cut off or damaged among its stacks, so some are missing");
    return err ? err : TAKE(failure);
}
