/* The events of Go 1.22 and later. Each is its type, the ticks since the one before, and a fixed number of arguments.
 * Goroutines and processors number the events that pass them from one thread to another. */
#include "formats/go_trace/replay.h"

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

/* How many numbers follow the type, the ticks among them. 0: there is no such event. */
static const uint8_t lengths[UINT8_MAX + 1] = {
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

enum { PROC_RUNNING = 1, PROC_IDLE, PROC_SYSCALL, PROC_ABANDONED, MOST_PROCESSORS = 1 << 16 };

static bool decode(struct lane *lane) {
    struct cursor in = lane->in;
    lane->type = *in.at++;
    unsigned length = lengths[lane->type];
    lane->ticks += cursor_varint(&in);
    for (unsigned i = 1; i < length; i++)
        lane->arguments[i - 1] = cursor_varint(&in);
    in.overrun |= length == 0;
    lane->in = in;
    return true;
}

static struct processor *processor_named(struct replay *replay, uint64_t id) {
    return vec_at(&replay->processors, id % MOST_PROCESSORS);
}

/* NULL if the thread has none, as when it was stolen. */
static struct processor *processor_of(const struct replay *replay, const struct lane *lane) {
    struct processor *processor = lane->processor ? &replay->processors.items[lane->processor - 1] : NULL;
    return processor && processor->owner == lane ? processor : NULL;
}

static bool is_processor_due(struct replay *replay, const struct lane *lane) {
    const struct processor *processor = processor_named(replay, lane->arguments[0]);
    bool available = lane->type == PROC_START ? processor->status == PROC_IDLE && !processor_of(replay, lane)
                                              : processor->status >= PROC_SYSCALL;
    return available && processor->generation == replay->generation && lane->arguments[1] <= processor->sequence + 1;
}

static bool is_goroutine_due(const struct replay *replay, const struct lane *lane) {
    const struct goroutine *goroutine = living_find(&replay->scheduler.goroutines, lane->arguments[0]);
    return goroutine && goroutine->generation == replay->generation && lane->arguments[1] <= goroutine->sequence + 1 &&
           (lane->type == GO_START ? goroutine->activity == ACTIVITY_RUNNABLE : goroutine->activity >= ACTIVITY_SYNC);
}

static bool is_due(struct replay *replay, const struct lane *lane) {
    switch (lane->type) {
    case PROC_START:
    case PROC_STEAL:
        return is_processor_due(replay, lane);
    case GO_START:
    case GO_UNBLOCK:
    case GO_SWITCH:
    case GO_SWITCH_DESTROY:
        return is_goroutine_due(replay, lane);
    case SYSCALL_END_BLOCKED: /* it follows the theft of its processor */
        return !processor_of(replay, lane) || processor_of(replay, lane)->status != PROC_SYSCALL;
    default:
        return true;
    }
}

static void set_processor(struct replay *replay, struct lane *lane, struct processor *processor, uint64_t status,
                          uint64_t sequence) {
    bool held = status == PROC_RUNNING || status == PROC_SYSCALL;
    *processor = (struct processor){sequence, replay->generation, status, held ? lane : NULL};
    if (held)
        lane->processor = (uint32_t)(processor - replay->processors.items) + 1;
}

static void play_processor_status(struct replay *replay, struct lane *lane) {
    struct processor *processor = processor_named(replay, lane->arguments[0]);
    /* A thief reports it as abandoned, and the thread in the system call has it until the theft itself. */
    if (lane->arguments[1] == PROC_ABANDONED && processor->status == PROC_SYSCALL)
        *processor = (struct processor){0, replay->generation, PROC_SYSCALL, processor->owner};
    else
        set_processor(replay, lane, processor, lane->arguments[1], 0);
}

static void change_own_processor(struct replay *replay, struct lane *lane, uint64_t status) {
    struct processor *processor = processor_of(replay, lane);
    if (!processor)
        return;
    processor->status = status;
    processor->sequence = status == PROC_SYSCALL ? lane->arguments[0] : processor->sequence;
    processor->owner = status == PROC_IDLE || status == PROC_ABANDONED ? NULL : lane;
}

static struct goroutine *numbered(const struct replay *replay, struct goroutine *goroutine, uint64_t sequence) {
    if (goroutine) {
        goroutine->generation = replay->generation;
        goroutine->sequence = sequence;
    }
    return goroutine;
}

/* The goroutine of an event whose arguments start with an id and a sequence number. */
static struct goroutine *subject(struct replay *replay, const struct lane *lane) {
    return numbered(replay, living_find(&replay->scheduler.goroutines, lane->arguments[0]), lane->arguments[1]);
}

static uint32_t stack_at(struct replay *replay, const struct lane *lane, size_t argument) {
    return dictionary_stack(&replay->dictionary, lane->arguments[argument]);
}

/* It says what the goroutine has been doing since the generation began: id, thread, status and perhaps stack. */
static void play_status(struct replay *replay, struct lane *lane) {
    static const enum activity activities[] = {ACTIVITY_OTHER, ACTIVITY_RUNNABLE, ACTIVITY_RUNNING, ACTIVITY_SYSCALL};
    enum activity activity = activities[lane->arguments[2] < COUNT_OF(activities) ? lane->arguments[2] : 0];
    const struct goroutine *known = living_find(&replay->scheduler.goroutines, lane->arguments[0]);
    uint32_t stack = lane->type == GO_STATUS_STACK && !(known && known->group) ? stack_at(replay, lane, 3) : 0;
    struct goroutine *goroutine =
        numbered(replay, scheduler_meet(&replay->scheduler, lane->arguments[0], activity, stack, replay->base_time), 0);
    if (activity == ACTIVITY_RUNNING)
        lane->goroutine = goroutine;
    else if (activity == ACTIVITY_SYSCALL)
        lanes_get(&replay->lanes, lane->arguments[1])->goroutine = goroutine;
}

static void play_create(struct replay *replay, struct lane *lane) {
    enum activity activity = lane->type == GO_CREATE ? ACTIVITY_RUNNABLE : ACTIVITY_OTHER;
    uint32_t own = stack_at(replay, lane, 1);
    numbered(replay, scheduler_spawn(&replay->scheduler, lane->arguments[0], activity, own, stack_at(replay, lane, 2)),
             0);
}

static void leave(struct replay *replay, struct lane *lane, enum activity activity, uint32_t stack) {
    scheduler_move(&replay->scheduler, lane->goroutine, activity, stack);
    lane->goroutine = NULL;
}

/* A coroutine hands its thread straight to another. */
static void play_switch(struct replay *replay, struct lane *lane) {
    struct goroutine *next = subject(replay, lane);
    scheduler_unblock(&replay->scheduler, next, NULL, 0);
    leave(replay, lane, lane->type == GO_SWITCH ? ACTIVITY_OTHER : ACTIVITY_GONE, 0);
    replay->scheduler.now += 2; /* Go's reader makes three events of it */
    scheduler_move(&replay->scheduler, next, ACTIVITY_RUNNING, 0);
    lane->goroutine = next;
}

static void play_collector(struct replay *replay, struct lane *lane) {
    struct scheduler *scheduler = &replay->scheduler;
    const uint64_t *arguments = lane->arguments;
    switch (lane->type) {
    case PAUSE_BEGIN:
        scheduler_begin_pause(scheduler, dictionary_string(&replay->dictionary, arguments[0]),
                              stack_at(replay, lane, 1));
        break;
    case PAUSE_END:
        scheduler_end_pause(scheduler);
        break;
    case GC_ACTIVE:
    case GC_BEGIN:
    case GC_END:
        scheduler_set_collecting(scheduler, lane->type != GC_END);
        break;
    case ASSIST_ACTIVE:
        scheduler_begin_assist(scheduler, living_find(&scheduler->goroutines, arguments[0]), 0);
        break;
    case ASSIST_BEGIN:
        scheduler_begin_assist(scheduler, lane->goroutine, stack_at(replay, lane, 0));
        break;
    case ASSIST_END:
        scheduler_end_assist(scheduler, lane->goroutine);
        break;
    case HEAP_ALLOC:
    case HEAP_GOAL:
        scheduler_measure(scheduler, lane->type == HEAP_ALLOC ? TRACK_HEAP : TRACK_GOAL, arguments[0]);
        break;
    default:
        break;
    }
}

static void play_processor(struct replay *replay, struct lane *lane) {
    if (lane->type == PROCS_CHANGE)
        scheduler_measure(&replay->scheduler, TRACK_PROCESSORS, lane->arguments[0]);
    else if (lane->type == PROC_STOP)
        change_own_processor(replay, lane, PROC_IDLE);
    else if (lane->type == PROC_STATUS)
        play_processor_status(replay, lane);
    else
        set_processor(replay, lane, processor_named(replay, lane->arguments[0]),
                      lane->type == PROC_START ? PROC_RUNNING : PROC_IDLE, lane->arguments[1]);
}

static void play_syscall(struct replay *replay, struct lane *lane) {
    struct scheduler *scheduler = &replay->scheduler;
    if (lane->type == SYSCALL_BEGIN) {
        change_own_processor(replay, lane, PROC_SYSCALL);
        scheduler_move(scheduler, lane->goroutine, ACTIVITY_SYSCALL, stack_at(replay, lane, 1));
    } else if (lane->type == SYSCALL_END) {
        change_own_processor(replay, lane, PROC_RUNNING);
        scheduler_move(scheduler, lane->goroutine, ACTIVITY_RUNNING, 0);
    } else if (lane->type == SYSCALL_END_BLOCKED) {
        leave(replay, lane, ACTIVITY_RUNNABLE, 0);
    } else if (lane->type == GO_CREATE_SYSCALL) { /* C code calls into Go */
        lane->goroutine =
            numbered(replay, scheduler_meet(scheduler, lane->arguments[0], ACTIVITY_SYSCALL, 0, scheduler->now), 0);
    } else {
        change_own_processor(replay, lane, PROC_ABANDONED);
        leave(replay, lane, ACTIVITY_GONE, 0);
    }
}

static void play_start(struct replay *replay, struct lane *lane) {
    lane->goroutine = subject(replay, lane);
    scheduler_move(&replay->scheduler, lane->goroutine, ACTIVITY_RUNNING, 0);
}

static void play_stop(struct replay *replay, struct lane *lane) {
    if (lane->type == GO_STOP)
        leave(replay, lane, ACTIVITY_RUNNABLE, stack_at(replay, lane, 1));
    else
        leave(replay, lane, ACTIVITY_GONE, 0);
}

static void play_block(struct replay *replay, struct lane *lane) {
    uint32_t reason = dictionary_string(&replay->dictionary, lane->arguments[0]);
    scheduler_block(&replay->scheduler, lane->goroutine, reason, stack_at(replay, lane, 1));
    lane->goroutine = NULL;
}

static void play_unblock(struct replay *replay, struct lane *lane) {
    scheduler_unblock(&replay->scheduler, subject(replay, lane), lane->goroutine, stack_at(replay, lane, 2));
}

/* clang-format off */
static void (*const players[UINT8_MAX + 1])(struct replay *replay, struct lane *lane) = {
    [PROCS_CHANGE] = play_processor, [PROC_START] = play_processor, [PROC_STOP] = play_processor,
    [PROC_STEAL] = play_processor, [PROC_STATUS] = play_processor,
    [GO_CREATE] = play_create, [GO_CREATE_BLOCKED] = play_create,
    [GO_STATUS] = play_status, [GO_STATUS_STACK] = play_status,
    [GO_START] = play_start, [GO_STOP] = play_stop, [GO_DESTROY] = play_stop,
    [GO_BLOCK] = play_block, [GO_UNBLOCK] = play_unblock, [GO_SWITCH] = play_switch, [GO_SWITCH_DESTROY] = play_switch,
    [SYSCALL_BEGIN] = play_syscall, [SYSCALL_END] = play_syscall, [SYSCALL_END_BLOCKED] = play_syscall,
    [GO_CREATE_SYSCALL] = play_syscall, [GO_DESTROY_SYSCALL] = play_syscall,
    [PAUSE_BEGIN] = play_collector, [PAUSE_END] = play_collector,
    [GC_ACTIVE] = play_collector, [GC_BEGIN] = play_collector, [GC_END] = play_collector,
    [ASSIST_ACTIVE] = play_collector, [ASSIST_BEGIN] = play_collector, [ASSIST_END] = play_collector,
    [HEAP_ALLOC] = play_collector, [HEAP_GOAL] = play_collector,
};
/* clang-format on */

static void play(struct replay *replay, struct lane *lane) {
    replay_advance(replay, lane->ticks);
    if (players[lane->type])
        players[lane->type](replay, lane);
}

const struct dialect events_dialect = {decode, is_due, play};
