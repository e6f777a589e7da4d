#include "sources/native/heap_inbox.h"

#include <errno.h>
#include <math.h>
#include <sys/shm.h>

#include "sources/native/heap_library.h"
#include "sources/native/preload/channel.h"
#include "sources/system/procfs.h"

/* How long a process's mappings are believed, and a record that was begun is waited for. */
#define SPACE_LIFETIME SECOND
#define WRITER_PATIENCE SECOND

/* A command that starts process after process must not fill our memory with their address spaces. */
enum { KEPT_SPACES = 256 };

struct known_space {
    pid_t pid;
    struct space *space;
    int64_t read;
};

struct heap_inbox {
    struct native *native;
    struct ledger *ledger;
    struct channel *channel;
    int id;
    uint64_t tail;
    int64_t now, stuck_since;
    struct known_space spaces[KEPT_SPACES];
    struct interner *cut_stacks; /* those that fresh mappings did not make whole */
    struct heap_inbox_counts counts;
};

/* System V memory can be attached by its id even after it is marked for removal, and goes with its last user. */
struct error *heap_inbox_open(struct native *native, struct ledger *ledger, struct heap_inbox **made) {
    int id = shmget(IPC_PRIVATE, sizeof(struct channel), 0600);
    if (id < 0)
        return error_from_errno(errno, "the allocation sampler needs shared memory (sysctl kernel.shmmax)");
    struct channel *channel = shmat(id, NULL, 0);
    int number = errno;
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)channel == -1)
        return error_from_errno(number, "the allocation sampler's shared memory can't be attached");
    channel->token = (uint64_t)timestamp_now();
    *made = xmalloc(sizeof **made);
    **made = (struct heap_inbox){
        .native = native, .ledger = ledger, .channel = channel, .id = id, .cut_stacks = interner_new()};
    return NULL;
}

void heap_inbox_close(struct heap_inbox *inbox) {
    if (!inbox)
        return;
    inbox->channel->closed = true;
    shmdt(inbox->channel);
    for (size_t i = 0; i < KEPT_SPACES; i++)
        space_free(inbox->spaces[i].space);
    interner_free(inbox->cut_stacks);
    free(inbox);
}

char *heap_inbox_address(const struct heap_inbox *inbox) {
    AUTO(arena) arena = arena_new();
    uint64_t filters = channel_count_seccomp_filters(procfs_read(arena, "/proc/self/status").data);
    return xasprintf("%d:%llu:%llu", inbox->id, (unsigned long long)inbox->channel->token, (unsigned long long)filters);
}

/* In /proc/PID/maps, System V memory has its id as the inode. */
bool heap_inbox_is_unsampled(const struct heap_inbox *inbox, pid_t pid) {
    enum { INODE_COLUMN = 4 };
    AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);
    AUTO(stream) maps = NULL;
    AUTO(error) err = stream_open(path, &maps);
    bool has_memory = false;
    for (struct bytes line; !err && stream_line(maps, &line); has_memory = true)
        if (bytes_contains(line, " /SYSV") && procfs_word(line, INODE_COLUMN) == inbox->id)
            return false;
    return has_memory;
}

struct heap_inbox_counts heap_inbox_counts(const struct heap_inbox *inbox) {
    struct heap_inbox_counts counts = inbox->counts;
    counts.lost_samples += inbox->channel->lost_samples;
    counts.lost_releases += inbox->channel->lost_releases;
    return counts;
}

/* Of a process that has ended, what was last read is kept. */
static void read_space(struct heap_inbox *inbox, struct known_space *known, pid_t pid) {
    AUTO(space) space = native_read_space(inbox->native, pid);
    if (known->pid != pid || space_region_count(space)) {
        space_free(known->space);
        known->space = TAKE(space);
    }
    known->pid = pid;
    known->read = inbox->now;
}

static bool starts_in_sampler(const struct pool *pool, const frame_list *frames) {
    const struct mapping *mapping = pool_mapping(pool, frames->count ? pool_frame(pool, frames->items[0])->mapping : 0);
    return bytes_contains(bytes_of(pool_string(pool, mapping->file)), HEAP_LIBRARY_NAME);
}

/* A stack that ends early may run through a library that was loaded since the mappings were read. */
static bool unwind(struct heap_inbox *inbox, pid_t pid, const struct channel_stack *copy, frame_list *frames) {
    struct pool *pool = native_pool(inbox->native);
    uint64_t length = *(const volatile uint64_t *)&copy->length;
    struct bytes stack = bytes_prefix((struct bytes){(const char *)copy->words, sizeof copy->words}, length);
    struct unwind_state state = unwind_start(processor_here(), copy->return_address, copy->stack_pointer, stack);
    unwind_set(&state, state.processor->frame_pointer, copy->frame_pointer);
    state.in_call = true;
    struct known_space *known = &inbox->spaces[pid % KEPT_SPACES];
    if (known->pid != pid || inbox->now - known->read > SPACE_LIFETIME)
        read_space(inbox, known, pid);
    if (space_unwind(known->space, state, NULL, frames))
        return true;
    uint32_t seen = interner_count(inbox->cut_stacks);
    stack_id cut = pool_add_stack(pool, frames->items, frames->count);
    if (interner_add(inbox->cut_stacks, KEY_OF(cut)) < seen)
        return false;
    read_space(inbox, known, pid);
    frames->count = 0;
    if (!space_unwind(known->space, state, NULL, frames))
        return false;
    interner_free(inbox->cut_stacks); /* it was not cut after all, and the next library may look the same */
    inbox->cut_stacks = interner_new();
    return true;
}

static void take_allocation(struct heap_inbox *inbox, struct channel_event event) {
    if (event.stack >= CHANNEL_STACKS)
        return;
    AUTO_FREE frame_list frames = {0};
    bool whole = unwind(inbox, event.pid, &inbox->channel->stacks[event.stack], &frames);
    channel_give_back_stack(inbox->channel, event.stack);
    double chance = -expm1(-(double)event.size / CHANNEL_PERIOD);
    /* Otherwise these are not its mappings: it has ended, runs another program, or has a PID namespace of its own. */
    if (starts_in_sampler(native_pool(inbox->native), &frames))
        ledger_add(inbox->ledger,
                   (struct ledger_allocation){
                       event.pid, event.address, event.size, chance, {frames.items, frames.count}, !whole});
    else
        inbox->counts.lost_samples++;
}

static void take(struct heap_inbox *inbox, struct channel_event event) {
    switch (event.kind) {
    case CHANNEL_STARTED:
        inbox->counts.programs++;
        ledger_release_process(inbox->ledger, event.pid);
        read_space(inbox, &inbox->spaces[event.pid % KEPT_SPACES], event.pid);
        break;
    case CHANNEL_OWN_MALLOC:
        inbox->counts.own_mallocs++;
        break;
    case CHANNEL_ALLOCATED:
        take_allocation(inbox, event);
        break;
    case CHANNEL_FREED:
        ledger_release(inbox->ledger, event.pid, event.address);
        break;
    case CHANNEL_UNMAPPED:
        ledger_release_range(inbox->ledger, event.pid, event.address, event.size);
        break;
    default:
        break;
    }
}

/* A writer may have been killed halfway. */
static bool is_worth_waiting(struct heap_inbox *inbox) {
    if (!inbox->stuck_since)
        inbox->stuck_since = inbox->now;
    return inbox->now - inbox->stuck_since < WRITER_PATIENCE;
}

void heap_inbox_drain(struct heap_inbox *inbox) {
    struct channel *channel = inbox->channel;
    inbox->now = loop_now();
    uint64_t waiting = channel->head - inbox->tail;
    for (uint64_t left = MIN(waiting, CHANNEL_RECORDS); left; left--) {
        struct channel_record *record = &channel->records[inbox->tail % CHANNEL_RECORDS];
        bool written = record->written == inbox->tail + 1;
        if (!written && is_worth_waiting(inbox))
            return;
        struct channel_event event = *(volatile struct channel_event *)&record->event;
        if (written && event.pid > 0)
            take(inbox, event);
        else
            inbox->counts.lost_samples++;
        inbox->stuck_since = 0;
        channel->tail = ++inbox->tail;
    }
}
