#include "formats/go_trace/trace_v2_events.h"

#include "formats/go_trace/trace_replay.h"

/* clang-format off */
enum {
    PROCS_CHANGE = 9, PROC_START, PROC_STOP, PROC_STEAL, PROC_STATUS,
    GO_CREATE, GO_CREATE_SYSCALL, GO_START, GO_DESTROY, GO_DESTROY_SYSCALL, GO_STOP, GO_BLOCK, GO_UNBLOCK,
    SYSCALL_BEGIN, SYSCALL_END, SYSCALL_END_BLOCKED, GO_STATUS,
    PAUSE_BEGIN, PAUSE_END, GC_ACTIVE, GC_BEGIN, GC_END, SWEEP_ACTIVE, SWEEP_BEGIN, SWEEP_END,
    ASSIST_ACTIVE, ASSIST_BEGIN, ASSIST_END, HEAP_ALLOC, HEAP_GOAL,
    GO_LABEL, TASK_BEGIN, TASK_END, REGION_BEGIN, REGION_END, USER_LOG,
    GO_SWITCH, GO_SWITCH_DESTROY, GO_CREATE_BLOCKED, GO_STATUS_STACK,
    SPAN = 128, SPAN_ALLOC, SPAN_FREE, OBJECT, OBJECT_ALLOC, OBJECT_FREE, STACK, STACK_ALLOC, STACK_FREE,
};

/* How many varints follow the type, including the ticks. 0 for an unknown type. */
static const uint8_t field_counts[UINT8_MAX + 1] = {
    [PROCS_CHANGE] = 3, [PROC_START] = 3, [PROC_STOP] = 1, [PROC_STEAL] = 4, [PROC_STATUS] = 3,
    [GO_CREATE] = 4, [GO_CREATE_SYSCALL] = 2, [GO_START] = 3, [GO_DESTROY] = 1, [GO_DESTROY_SYSCALL] = 1,
    [GO_STOP] = 3, [GO_BLOCK] = 3, [GO_UNBLOCK] = 4,
    [SYSCALL_BEGIN] = 3, [SYSCALL_END] = 1, [SYSCALL_END_BLOCKED] = 1, [GO_STATUS] = 4,
    [PAUSE_BEGIN] = 3, [PAUSE_END] = 1, [GC_ACTIVE] = 2, [GC_BEGIN] = 3, [GC_END] = 2,
    [SWEEP_ACTIVE] = 2, [SWEEP_BEGIN] = 2, [SWEEP_END] = 3,
    [ASSIST_ACTIVE] = 2, [ASSIST_BEGIN] = 2, [ASSIST_END] = 1, [HEAP_ALLOC] = 2, [HEAP_GOAL] = 2,
    [GO_LABEL] = 2, [TASK_BEGIN] = 5, [TASK_END] = 3, [REGION_BEGIN] = 4, [REGION_END] = 4, [USER_LOG] = 5,
    [GO_SWITCH] = 3, [GO_SWITCH_DESTROY] = 3, [GO_CREATE_BLOCKED] = 4, [GO_STATUS_STACK] = 5,
    [SPAN] = 4, [SPAN_ALLOC] = 4, [SPAN_FREE] = 2, [OBJECT] = 3, [OBJECT_ALLOC] = 3, [OBJECT_FREE] = 2,
    [STACK] = 3, [STACK_ALLOC] = 3, [STACK_FREE] = 2,
};
/* clang-format on */

enum { PROC_RUNNING = 1, PROC_IDLE, PROC_SYSCALL, PROC_ABANDONED, MAX_PROCESSORS = 1 << 16 };

static bool decode_event(struct event_stream *stream) {
    struct cursor in = stream->in;
    stream->type = *in.pos++;
    unsigned length = field_counts[stream->type];
    stream->ticks += cursor_varint(&in);
    for (unsigned i = 1; i < length; i++)
        stream->arguments[i - 1] = cursor_varint(&in);
    if (length == 0)
        in.overrun = true;
    stream->in = in;
    return true;
}

static struct trace_processor *processor_by_id(struct trace_replay *replay, uint64_t id) {
    return vec_at(&replay->processors, id % MAX_PROCESSORS);
}

/* Returns NULL if the thread has no processor, for example because it was stolen. */
static struct trace_processor *stream_processor(const struct trace_replay *replay, const struct event_stream *stream) {
    if (!stream->processor)
        return NULL;
    struct trace_processor *processor = &replay->processors.items[stream->processor - 1];
    return processor->owner == stream ? processor : NULL;
}

static bool is_processor_ready(struct trace_replay *replay, const struct event_stream *stream) {
    const struct trace_processor *processor = processor_by_id(replay, stream->arguments[0]);
    if (processor->generation != replay->generation || stream->arguments[1] > processor->sequence + 1)
        return false;
    if (stream->type == PROC_START)
        return processor->status == PROC_IDLE && !stream_processor(replay, stream);
    return processor->status >= PROC_SYSCALL;
}

static bool is_goroutine_ready(const struct trace_replay *replay, const struct event_stream *stream) {
    const struct trace_goroutine *goroutine = goroutine_table_find(&replay->scheduler.goroutines, stream->arguments[0]);
    if (!goroutine || goroutine->generation != replay->generation || stream->arguments[1] > goroutine->sequence + 1)
        return false;
    if (stream->type == GO_START)
        return goroutine->activity == ACTIVITY_RUNNABLE;
    return goroutine->activity >= ACTIVITY_SYNC;
}

static bool is_ready(struct trace_replay *replay, const struct event_stream *stream) {
    switch (stream->type) {
    case PROC_START:
    case PROC_STEAL:
        return is_processor_ready(replay, stream);
    case GO_START:
    case GO_UNBLOCK:
    case GO_SWITCH:
    case GO_SWITCH_DESTROY:
        return is_goroutine_ready(replay, stream);
    case SYSCALL_END_BLOCKED: /* it comes after its processor has been stolen */
        return !stream_processor(replay, stream) || stream_processor(replay, stream)->status != PROC_SYSCALL;
    default:
        return true;
    }
}

static void set_processor(struct trace_replay *replay, struct event_stream *stream, struct trace_processor *processor,
                          uint64_t status, uint64_t sequence) {
    bool is_held = status == PROC_RUNNING || status == PROC_SYSCALL;
    *processor = (struct trace_processor){sequence, replay->generation, status, is_held ? stream : NULL};
    if (is_held)
        stream->processor = (uint32_t)(processor - replay->processors.items) + 1;
}

static void handle_processor_status(struct trace_replay *replay, struct event_stream *stream) {
    struct trace_processor *processor = processor_by_id(replay, stream->arguments[0]);
    /* The stealing thread reports it as abandoned, but the thread in the system call owns it until the steal event. */
    if (stream->arguments[1] == PROC_ABANDONED && processor->status == PROC_SYSCALL)
        *processor = (struct trace_processor){0, replay->generation, PROC_SYSCALL, processor->owner};
    else
        set_processor(replay, stream, processor, stream->arguments[1], 0);
}

static void set_processor_status(struct trace_replay *replay, struct event_stream *stream, uint64_t status) {
    struct trace_processor *processor = stream_processor(replay, stream);
    if (!processor)
        return;
    processor->status = status;
    if (status == PROC_SYSCALL)
        processor->sequence = stream->arguments[0];
    if (status == PROC_IDLE || status == PROC_ABANDONED)
        processor->owner = NULL;
}

static struct trace_goroutine *set_sequence(const struct trace_replay *replay, struct trace_goroutine *goroutine,
                                            uint64_t sequence) {
    if (goroutine) {
        goroutine->generation = replay->generation;
        goroutine->sequence = sequence;
    }
    return goroutine;
}

/* Returns the goroutine of an event whose first arguments are its id and its new sequence number. */
static struct trace_goroutine *event_goroutine(struct trace_replay *replay, const struct event_stream *stream) {
    return set_sequence(replay, goroutine_table_find(&replay->scheduler.goroutines, stream->arguments[0]),
                        stream->arguments[1]);
}

static uint32_t stack_argument(struct trace_replay *replay, const struct event_stream *stream, size_t argument) {
    return trace_dictionary_stack(&replay->dictionary, stream->arguments[argument]);
}

/* A status event says what a goroutine has been doing since the generation began: id, thread, status and maybe
 * a stack. */
static void handle_status(struct trace_replay *replay, struct event_stream *stream) {
    static const enum goroutine_activity activities[] = {ACTIVITY_OTHER, ACTIVITY_RUNNABLE, ACTIVITY_RUNNING,
                                                         ACTIVITY_SYSCALL};
    uint64_t status = stream->arguments[2];
    enum goroutine_activity activity = status < COUNT_OF(activities) ? activities[status] : ACTIVITY_OTHER;
    const struct trace_goroutine *known = goroutine_table_find(&replay->scheduler.goroutines, stream->arguments[0]);
    uint32_t stack = 0;
    if (stream->type == GO_STATUS_STACK && !(known && known->root_function))
        stack = stack_argument(replay, stream, 3);
    struct trace_goroutine *goroutine = set_sequence(
        replay, trace_scheduler_observe(&replay->scheduler, stream->arguments[0], activity, stack, replay->base_time),
        0);
    if (activity == ACTIVITY_RUNNING)
        stream->goroutine = goroutine;
    else if (activity == ACTIVITY_SYSCALL)
        batch_merge_stream(&replay->merge, stream->arguments[1])->goroutine = goroutine;
}

static void handle_create(struct trace_replay *replay, struct event_stream *stream) {
    enum goroutine_activity activity = stream->type == GO_CREATE ? ACTIVITY_RUNNABLE : ACTIVITY_OTHER;
    uint32_t start_stack = stack_argument(replay, stream, 1);
    uint32_t creator = stack_argument(replay, stream, 2);
    set_sequence(replay,
                 trace_scheduler_spawn(&replay->scheduler, stream->arguments[0], activity, start_stack, creator), 0);
}

static void stop_running(struct trace_replay *replay, struct event_stream *stream, enum goroutine_activity activity,
                         uint32_t stack) {
    trace_scheduler_set_activity(&replay->scheduler, stream->goroutine, activity, stack);
    stream->goroutine = NULL;
}

/* A coroutine hands its thread straight to another. */
static void handle_switch(struct trace_replay *replay, struct event_stream *stream) {
    struct trace_goroutine *next = event_goroutine(replay, stream);
    trace_scheduler_unblock(&replay->scheduler, next, NULL, 0);
    stop_running(replay, stream, stream->type == GO_SWITCH ? ACTIVITY_OTHER : ACTIVITY_GONE, 0);
    replay->scheduler.now += 2; /* Go's own reader turns this into three events */
    trace_scheduler_set_activity(&replay->scheduler, next, ACTIVITY_RUNNING, 0);
    stream->goroutine = next;
}

static void handle_gc(struct trace_replay *replay, struct event_stream *stream) {
    struct trace_scheduler *scheduler = &replay->scheduler;
    const uint64_t *arguments = stream->arguments;
    switch (stream->type) {
    case PAUSE_BEGIN:
        trace_scheduler_begin_pause(scheduler, trace_dictionary_string(&replay->dictionary, arguments[0]),
                                    stack_argument(replay, stream, 1));
        break;
    case PAUSE_END:
        trace_scheduler_end_pause(scheduler);
        break;
    case GC_ACTIVE:
    case GC_BEGIN:
    case GC_END:
        trace_scheduler_set_gc_active(scheduler, stream->type != GC_END);
        break;
    case ASSIST_ACTIVE:
        trace_scheduler_begin_assist(scheduler, goroutine_table_find(&scheduler->goroutines, arguments[0]), 0);
        break;
    case ASSIST_BEGIN:
        trace_scheduler_begin_assist(scheduler, stream->goroutine, stack_argument(replay, stream, 0));
        break;
    case ASSIST_END:
        trace_scheduler_end_assist(scheduler, stream->goroutine);
        break;
    case HEAP_ALLOC:
        trace_scheduler_set_gauge(scheduler, TRACK_HEAP, arguments[0]);
        break;
    case HEAP_GOAL:
        trace_scheduler_set_gauge(scheduler, TRACK_HEAP_GOAL, arguments[0]);
        break;
    default:
        break;
    }
}

static void handle_processor(struct trace_replay *replay, struct event_stream *stream) {
    if (stream->type == PROCS_CHANGE)
        trace_scheduler_set_gauge(&replay->scheduler, TRACK_PROCESSORS, stream->arguments[0]);
    else if (stream->type == PROC_STOP)
        set_processor_status(replay, stream, PROC_IDLE);
    else if (stream->type == PROC_STATUS)
        handle_processor_status(replay, stream);
    else
        set_processor(replay, stream, processor_by_id(replay, stream->arguments[0]),
                      stream->type == PROC_START ? PROC_RUNNING : PROC_IDLE, stream->arguments[1]);
}

static void handle_syscall(struct trace_replay *replay, struct event_stream *stream) {
    struct trace_scheduler *scheduler = &replay->scheduler;
    if (stream->type == SYSCALL_BEGIN) {
        set_processor_status(replay, stream, PROC_SYSCALL);
        trace_scheduler_set_activity(scheduler, stream->goroutine, ACTIVITY_SYSCALL, stack_argument(replay, stream, 1));
    } else if (stream->type == SYSCALL_END) {
        set_processor_status(replay, stream, PROC_RUNNING);
        trace_scheduler_set_activity(scheduler, stream->goroutine, ACTIVITY_RUNNING, 0);
    } else if (stream->type == SYSCALL_END_BLOCKED) {
        stop_running(replay, stream, ACTIVITY_RUNNABLE, 0);
    } else if (stream->type == GO_CREATE_SYSCALL) { /* C code calls into Go */
        stream->goroutine = set_sequence(
            replay, trace_scheduler_observe(scheduler, stream->arguments[0], ACTIVITY_SYSCALL, 0, scheduler->now), 0);
    } else {
        set_processor_status(replay, stream, PROC_ABANDONED);
        stop_running(replay, stream, ACTIVITY_GONE, 0);
    }
}

static void handle_start(struct trace_replay *replay, struct event_stream *stream) {
    stream->goroutine = event_goroutine(replay, stream);
    trace_scheduler_set_activity(&replay->scheduler, stream->goroutine, ACTIVITY_RUNNING, 0);
}

static void handle_stop(struct trace_replay *replay, struct event_stream *stream) {
    if (stream->type == GO_STOP)
        stop_running(replay, stream, ACTIVITY_RUNNABLE, stack_argument(replay, stream, 1));
    else
        stop_running(replay, stream, ACTIVITY_GONE, 0);
}

static void handle_block(struct trace_replay *replay, struct event_stream *stream) {
    uint32_t reason = trace_dictionary_string(&replay->dictionary, stream->arguments[0]);
    trace_scheduler_block(&replay->scheduler, stream->goroutine, reason, stack_argument(replay, stream, 1));
    stream->goroutine = NULL;
}

static void handle_unblock(struct trace_replay *replay, struct event_stream *stream) {
    trace_scheduler_unblock(&replay->scheduler, event_goroutine(replay, stream), stream->goroutine,
                            stack_argument(replay, stream, 2));
}

/* clang-format off */
static void (*const handlers[UINT8_MAX + 1])(struct trace_replay *replay, struct event_stream *stream) = {
    [PROCS_CHANGE] = handle_processor, [PROC_START] = handle_processor, [PROC_STOP] = handle_processor,
    [PROC_STEAL] = handle_processor, [PROC_STATUS] = handle_processor,
    [GO_CREATE] = handle_create, [GO_CREATE_BLOCKED] = handle_create,
    [GO_STATUS] = handle_status, [GO_STATUS_STACK] = handle_status,
    [GO_START] = handle_start, [GO_STOP] = handle_stop, [GO_DESTROY] = handle_stop,
    [GO_BLOCK] = handle_block, [GO_UNBLOCK] = handle_unblock, [GO_SWITCH] = handle_switch, [GO_SWITCH_DESTROY] = handle_switch,
    [SYSCALL_BEGIN] = handle_syscall, [SYSCALL_END] = handle_syscall, [SYSCALL_END_BLOCKED] = handle_syscall,
    [GO_CREATE_SYSCALL] = handle_syscall, [GO_DESTROY_SYSCALL] = handle_syscall,
    [PAUSE_BEGIN] = handle_gc, [PAUSE_END] = handle_gc,
    [GC_ACTIVE] = handle_gc, [GC_BEGIN] = handle_gc, [GC_END] = handle_gc,
    [ASSIST_ACTIVE] = handle_gc, [ASSIST_BEGIN] = handle_gc, [ASSIST_END] = handle_gc,
    [HEAP_ALLOC] = handle_gc, [HEAP_GOAL] = handle_gc,
};
/* clang-format on */

static void handle_event(struct trace_replay *replay, struct event_stream *stream) {
    trace_replay_advance(replay, stream->ticks);
    if (handlers[stream->type])
        handlers[stream->type](replay, stream);
}

const struct trace_decoder trace_v2_events_decoder = {decode_event, is_ready, handle_event};
