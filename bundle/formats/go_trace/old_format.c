/* The traces of Go 1.11 to 1.21. An idle processor's batch, the clock's frequency and all stacks are written only at
 * the end, so the whole file is held in memory. An event's first byte has its type and how many numbers follow. */
#include "base/limit.h"
#include "base/units.h"
#include "formats/go_trace/replay.h"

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

enum { SIZED = 3, FIRST_WITH_ALL_PAUSES = 21 };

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
static inline unsigned take_event(struct cursor *in, struct cursor *numbers) {
    unsigned type = *in->at & 0x3fU;
    unsigned more = *in->at++ >> 6;
    *numbers = *in;
    if (type == STRING) {
        cursor_varint(in);
    } else if (more == SIZED) {
        *numbers = cursor_over(cursor_bytes(in, cursor_varint(in)));
    } else {
        for (unsigned i = 0; i <= more; i++)
            cursor_varint(in);
        numbers->end = in->at;
    }
    if (type == STRING || type == USER_LOG)
        cursor_bytes(in, cursor_varint(in));
    return type;
}

static bool decode(struct lane *lane) {
    struct cursor numbers;
    unsigned type = take_event(&lane->in, &numbers);
    if (type <= STACK || type == STRING || type == TIMER_GOROUTINE || type == CPU_SAMPLE)
        return false;
    lane->type = type;
    lane->ticks += cursor_varint(&numbers);
    for (size_t i = 0; i < LANE_ARGUMENTS; i++)
        lane->arguments[i] = cursor_left(&numbers) ? cursor_varint(&numbers) : 0;
    return true;
}

/* An event that is not local, which means on the processor of the goroutine's last, has a sequence number. */
static bool is_due(struct replay *replay, const struct lane *lane) {
    bool starts = lane->type == GO_START || lane->type == GO_START_LABEL;
    if (!starts && lane->type != GO_UNBLOCK && lane->type != SYSCALL_EXIT)
        return true;
    const struct goroutine *goroutine = living_find(&replay->scheduler.goroutines, lane->arguments[0]);
    return goroutine && lane->arguments[1] <= goroutine->sequence + 1 &&
           (starts ? goroutine->activity == ACTIVITY_RUNNABLE : goroutine->activity >= ACTIVITY_SYSCALL);
}

static struct goroutine *subject(struct replay *replay, const struct lane *lane, bool numbered) {
    struct goroutine *goroutine = living_find(&replay->scheduler.goroutines, lane->arguments[0]);
    if (goroutine)
        goroutine->sequence = numbered ? lane->arguments[1] : goroutine->sequence + 1;
    return goroutine;
}

static uint32_t stack_at(struct replay *replay, const struct lane *lane, size_t argument) {
    return dictionary_stack(&replay->dictionary, lane->arguments[argument]);
}

static void move_earlier(struct scheduler *scheduler, struct goroutine *goroutine, enum activity activity,
                         uint32_t stack, uint64_t time) {
    uint64_t now = scheduler->now;
    scheduler->now = MIN(time, now);
    scheduler_move(scheduler, goroutine, activity, stack);
    scheduler->now = now;
}

/* Only a system call that blocks has an end. Go's reader gives each of the others a nanosecond. */
static void settle_call(struct scheduler *scheduler, struct lane *lane) {
    if (lane->type == SYSCALL_BLOCK)
        move_earlier(scheduler, lane->goroutine, ACTIVITY_SYSCALL, lane->call_stack, lane->call_time);
    else
        accounts_book(&scheduler->accounts, (struct account_key){PROFILE_SYSCALL, lane->call_stack, 0, 0}, 1);
    lane->call_time = 0;
}

static void play_syscall(struct replay *replay, struct lane *lane) {
    struct scheduler *scheduler = &replay->scheduler;
    if (lane->type == SYSCALL) {
        lane->call_time = scheduler->now++;
        lane->call_stack = stack_at(replay, lane, 0);
    } else if (lane->type == SYSCALL_BLOCK) {
        if (lane->goroutine && lane->goroutine->activity != ACTIVITY_SYSCALL)
            scheduler_move(scheduler, lane->goroutine, ACTIVITY_SYSCALL, 0);
        lane->goroutine = NULL;
    } else { /* The end is written once there is a processor to write it on, with the time at which it came. */
        uint64_t ticks = lane->arguments[lane->type == SYSCALL_EXIT ? 2 : 1];
        move_earlier(scheduler, subject(replay, lane, lane->type == SYSCALL_EXIT), ACTIVITY_RUNNABLE, 0,
                     ticks ? replay_time(replay, ticks) : scheduler->now);
    }
}

static void play_create(struct replay *replay, struct lane *lane) {
    uint32_t own = stack_at(replay, lane, 1);
    if (replay->listing)
        scheduler_meet(&replay->scheduler, lane->arguments[0], ACTIVITY_RUNNABLE, own, 0);
    else
        scheduler_spawn(&replay->scheduler, lane->arguments[0], ACTIVITY_RUNNABLE, own, stack_at(replay, lane, 2));
}

/* It corrects the listing, in which every goroutine was runnable. */
static void play_status(struct replay *replay, struct lane *lane) {
    struct goroutine *goroutine = subject(replay, lane, false);
    if (goroutine)
        goroutine->activity = lane->type == GO_WAITING ? ACTIVITY_OTHER : ACTIVITY_SYSCALL;
}

static void play_start(struct replay *replay, struct lane *lane) {
    lane->goroutine = subject(replay, lane, lane->type != GO_START_LOCAL);
    scheduler_move(&replay->scheduler, lane->goroutine, ACTIVITY_RUNNING, 0);
}

static void play_stop(struct replay *replay, struct lane *lane) {
    uint32_t stack = stack_at(replay, lane, 0);
    const char *reason = block_reasons[lane->type];
    uint32_t *known = &replay->old_reasons[lane->type];
    if (reason && !*known)
        *known = dictionary_add(&replay->dictionary, bytes_of(reason));
    if (reason)
        scheduler_block(&replay->scheduler, lane->goroutine, *known, stack);
    else
        scheduler_move(&replay->scheduler, lane->goroutine, lane->type == GO_END ? ACTIVITY_GONE : ACTIVITY_RUNNABLE,
                       stack);
    lane->goroutine = NULL;
}

static void play_unblock(struct replay *replay, struct lane *lane) {
    bool numbered = lane->type == GO_UNBLOCK;
    scheduler_unblock(&replay->scheduler, subject(replay, lane, numbered), lane->goroutine,
                      stack_at(replay, lane, numbered ? 2 : 1));
}

static void play_pause(struct replay *replay, struct lane *lane) {
    uint64_t kind = lane->arguments[0] + (replay->version < FIRST_WITH_ALL_PAUSES);
    const char *reason = pause_reasons[kind < COUNT_OF(pause_reasons) ? kind : 0];
    if (lane->type == PAUSE_START)
        scheduler_begin_pause(&replay->scheduler, dictionary_add(&replay->dictionary, bytes_of(reason)), 0);
    else
        scheduler_end_pause(&replay->scheduler);
}

static void play_collector(struct replay *replay, struct lane *lane) {
    if (lane->type == ASSIST_START)
        scheduler_begin_assist(&replay->scheduler, lane->goroutine, stack_at(replay, lane, 0));
    else if (lane->type == ASSIST_DONE)
        scheduler_end_assist(&replay->scheduler, lane->goroutine);
    else
        scheduler_set_collecting(&replay->scheduler, lane->type == GC_START);
}

static void play_reading(struct replay *replay, struct lane *lane) {
    enum track track = lane->type == HEAP_ALLOC ? TRACK_HEAP : lane->type == HEAP_GOAL ? TRACK_GOAL : TRACK_PROCESSORS;
    replay->listing &= lane->type != GOMAXPROCS;
    scheduler_measure(&replay->scheduler, track, lane->arguments[0]);
}

/* clang-format off */
static void (*const players[TYPE_COUNT])(struct replay *replay, struct lane *lane) = {
    [GO_CREATE] = play_create, [GO_WAITING] = play_status, [GO_IN_SYSCALL] = play_status,
    [GO_START] = play_start, [GO_START_LOCAL] = play_start, [GO_START_LABEL] = play_start,
    [GO_END] = play_stop, [GO_STOP] = play_stop, [GO_SCHED] = play_stop, [GO_PREEMPT] = play_stop,
    [GO_SLEEP] = play_stop, [GO_BLOCK] = play_stop, [BLOCK_SEND] = play_stop, [BLOCK_RECEIVE] = play_stop,
    [BLOCK_SELECT] = play_stop, [BLOCK_SYNC] = play_stop, [BLOCK_CONDITION] = play_stop, [BLOCK_NET] = play_stop,
    [BLOCK_GC] = play_stop, [GO_UNBLOCK] = play_unblock, [GO_UNBLOCK_LOCAL] = play_unblock,
    [SYSCALL] = play_syscall, [SYSCALL_BLOCK] = play_syscall,
    [SYSCALL_EXIT] = play_syscall, [SYSCALL_EXIT_LOCAL] = play_syscall,
    [PAUSE_START] = play_pause, [PAUSE_DONE] = play_pause, [GC_START] = play_collector, [GC_DONE] = play_collector,
    [ASSIST_START] = play_collector, [ASSIST_DONE] = play_collector,
    [HEAP_ALLOC] = play_reading, [HEAP_GOAL] = play_reading, [GOMAXPROCS] = play_reading,
};
/* clang-format on */

static void play(struct replay *replay, struct lane *lane) {
    replay_advance(replay, lane->ticks);
    if (lane->call_time)
        settle_call(&replay->scheduler, lane);
    if (players[lane->type])
        players[lane->type](replay, lane);
}

struct open_batch {
    uint64_t processor, ticks;
    size_t offset;
};

/* Finds the batches, which don't say how long they are, and the definitions. Returns how much of `data` is sound. */
static size_t survey(struct replay *replay, struct bytes data) {
    struct cursor in = cursor_over(data);
    struct open_batch batch = {0};
    size_t sound = 0;
    for (struct cursor numbers; cursor_left(&in); sound = data.length - cursor_left(&in)) {
        unsigned type = take_event(&in, &numbers);
        if (in.overrun || type == 0 || type >= TYPE_COUNT || replay->lanes.batches.count > data.length / 8)
            break;
        if (type == STRING) {
            dictionary_define_string(&replay->dictionary, &numbers);
        } else if (type == STACK) {
            dictionary_define_stack(&replay->dictionary, &numbers);
        } else if (type == FREQUENCY) {
            uint64_t frequency = cursor_varint(&numbers);
            replay->tick = frequency ? (double)SECOND / (double)frequency : 0;
        } else if (type == BATCH) {
            lanes_add_batch(&replay->lanes, batch.processor, batch.ticks, batch.offset, sound - batch.offset);
            batch.processor = cursor_varint(&numbers);
            batch.ticks = cursor_varint(&numbers);
            batch.offset = data.length - cursor_left(&in);
            replay->base_ticks = sound ? MIN(replay->base_ticks, batch.ticks) : batch.ticks;
        }
        if (numbers.overrun)
            break;
    }
    if (sound > batch.offset)
        lanes_add_batch(&replay->lanes, batch.processor, batch.ticks, batch.offset, sound - batch.offset);
    return sound;
}

struct error *old_format_read(struct replay *replay, struct stream *in) {
    static const struct dialect dialect = {decode, is_due, play};
    struct bytes data;
    AUTO(error) failure = limit_read_rest(LIMIT_ON_PROFILE_SIZE, in, &data);
    if (data.length == 0)
        return TAKE(failure);
    dictionary_open(&replay->dictionary, data);
    size_t sound = survey(replay, data);
    if (replay->tick <= 0)
        return error_new("it is cut off or damaged after %s, and before Go 1.22 a trace has its clock and its stacks "
                         "at the end",
                         units_size((double)sound).text);
    replay->listing = true;
    struct error *err = replay_run(replay, data, &dialect);
    vec_each(lane, &replay->lanes.all)
        if ((*lane)->call_time)
            settle_call(&replay->scheduler, *lane);
    if (!err && (sound < data.length || replay->dictionary.stack_table.count == 0))
        return error_new("it is cut off or damaged among its stacks, so some are missing");
    return err ? err : TAKE(failure);
}
