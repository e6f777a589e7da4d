#include "sources/native/heap/shm_reader.h"

#include <errno.h>
#include <math.h>
#include <sys/shm.h>

#include "sources/native/heap/preload_library.h"
#include "sources/native/preload/channel.h"
#include "sources/system/procfs.h"

/* How long a process's mappings are believed, and a record that was begun is waited for. */
#define SPACE_LIFETIME SECOND
#define WRITER_TIMEOUT SECOND

/* A command that starts process after process must not fill our memory with their address spaces. */
enum { MAX_CACHED_SPACES = 256 };

struct cached_space {
    pid_t pid;
    struct address_space *space;
    int64_t read_at;
};

struct shm_reader {
    struct native *native;
    struct alloc_table *table;
    struct heap_channel *channel;
    int shm_id;
    uint64_t tail;
    int64_t now, stuck_since;
    struct cached_space spaces[MAX_CACHED_SPACES];
    struct interner *truncated_stacks; /* those that fresh mappings did not make whole */
    struct shm_reader_counts counts;
};

/* System V memory can be attached by its id even after it is marked for removal, and goes with its last user. */
struct error *shm_reader_open(struct native *native, struct alloc_table *ledger, struct shm_reader **made) {
    int id = shmget(IPC_PRIVATE, sizeof(struct heap_channel), 0600);
    if (id < 0)
        return error_from_errno(errno, "the allocation sampler needs shared memory (sysctl kernel.shmmax)");
    struct heap_channel *channel = shmat(id, NULL, 0);
    int number = errno;
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)channel == -1)
        return error_from_errno(number, "the allocation sampler's shared memory can't be attached");
    channel->token = (uint64_t)timestamp_now();
    *made = xmalloc(sizeof **made);
    **made = (struct shm_reader){
        .native = native, .table = ledger, .channel = channel, .shm_id = id, .truncated_stacks = interner_new()};
    return NULL;
}

void shm_reader_close(struct shm_reader *inbox) {
    if (!inbox)
        return;
    inbox->channel->closed = true;
    shmdt(inbox->channel);
    for (size_t i = 0; i < MAX_CACHED_SPACES; i++)
        address_space_free(inbox->spaces[i].space);
    interner_free(inbox->truncated_stacks);
    free(inbox);
}

char *shm_reader_address(const struct shm_reader *inbox) {
    AUTO(arena) arena = arena_new();
    uint64_t filters = channel_count_seccomp_filters(procfs_read(arena, "/proc/self/status").data);
    return xasprintf("%d:%llu:%llu", inbox->shm_id, (unsigned long long)inbox->channel->token,
                     (unsigned long long)filters);
}

/* In /proc/PID/maps, System V memory has its id as the inode. */
bool shm_reader_is_unsampled(const struct shm_reader *inbox, pid_t pid) {
    enum { INODE_COLUMN = 4 };
    AUTO_FREE char *path = xasprintf("/proc/%d/maps", pid);
    AUTO(stream) maps = NULL;
    AUTO(error) err = stream_open(path, &maps);
    bool has_memory = false;
    for (struct bytes line; !err && stream_line(maps, &line); has_memory = true)
        if (bytes_contains(line, " /SYSV") && procfs_number(line, INODE_COLUMN) == inbox->shm_id)
            return false;
    return has_memory;
}

struct shm_reader_counts shm_reader_counts(const struct shm_reader *inbox) {
    struct shm_reader_counts counts = inbox->counts;
    counts.lost_samples += inbox->channel->lost_samples;
    counts.lost_releases += inbox->channel->lost_releases;
    return counts;
}

/* Of a process that has ended, what was last read is kept. */
static void read_space(struct shm_reader *inbox, struct cached_space *known, pid_t pid) {
    AUTO(address_space) space = native_read_space(inbox->native, pid);
    if (known->pid != pid || address_space_region_count(space)) {
        address_space_free(known->space);
        known->space = TAKE(space);
    }
    known->pid = pid;
    known->read_at = inbox->now;
}

static bool starts_in_sampler(const struct pool *pool, const frame_list *frames) {
    const struct mapping *mapping = pool_mapping(pool, frames->count ? pool_frame(pool, frames->items[0])->mapping : 0);
    return bytes_contains(bytes_of(pool_string(pool, mapping->file)), PRELOAD_LIBRARY_NAME);
}

/* A stack that ends early may run through a library that was loaded since the mappings were read. */
static bool unwind(struct shm_reader *inbox, pid_t pid, const struct channel_stack *copy, frame_list *frames) {
    struct pool *pool = native_pool(inbox->native);
    uint64_t length = *(const volatile uint64_t *)&copy->length;
    struct bytes stack = bytes_prefix((struct bytes){(const char *)copy->words, sizeof copy->words}, length);
    struct unwind_state state = unwind_start(cpu_arch_host(), copy->return_address, copy->stack_pointer, stack);
    unwind_set(&state, state.arch->frame_pointer, copy->frame_pointer);
    state.in_call = true;
    struct cached_space *known = &inbox->spaces[pid % MAX_CACHED_SPACES];
    if (known->pid != pid || inbox->now - known->read_at > SPACE_LIFETIME)
        read_space(inbox, known, pid);
    if (address_space_unwind(known->space, state, NULL, frames))
        return true;
    uint32_t seen = interner_count(inbox->truncated_stacks);
    stack_id cut = pool_add_stack(pool, frames->items, frames->count);
    if (interner_add(inbox->truncated_stacks, KEY_OF(cut)) < seen)
        return false;
    read_space(inbox, known, pid);
    frames->count = 0;
    if (!address_space_unwind(known->space, state, NULL, frames))
        return false;
    interner_free(inbox->truncated_stacks); /* it was not cut after all, and the next library may look the same */
    inbox->truncated_stacks = interner_new();
    return true;
}

static void add_allocation(struct shm_reader *inbox, struct channel_event event) {
    if (event.stack >= CHANNEL_STACKS)
        return;
    AUTO_FREE frame_list frames = {0};
    bool whole = unwind(inbox, event.pid, &inbox->channel->stacks[event.stack], &frames);
    channel_release_stack(inbox->channel, event.stack);
    double chance = -expm1(-(double)event.size / CHANNEL_PERIOD);
    /* Otherwise these are not its mappings: it has ended, runs another program, or has a PID namespace of its own. */
    if (starts_in_sampler(native_pool(inbox->native), &frames))
        alloc_table_add(inbox->table,
                        (struct sampled_allocation){
                            event.pid, event.address, event.size, chance, {frames.items, frames.count}, !whole});
    else
        inbox->counts.lost_samples++;
}

static void handle_event(struct shm_reader *inbox, struct channel_event event) {
    switch (event.kind) {
    case CHANNEL_STARTED:
        inbox->counts.programs++;
        alloc_table_release_process(inbox->table, event.pid);
        read_space(inbox, &inbox->spaces[event.pid % MAX_CACHED_SPACES], event.pid);
        break;
    case CHANNEL_OWN_MALLOC:
        inbox->counts.own_mallocs++;
        break;
    case CHANNEL_ALLOCATED:
        add_allocation(inbox, event);
        break;
    case CHANNEL_FREED:
        alloc_table_release(inbox->table, event.pid, event.address);
        break;
    case CHANNEL_UNMAPPED:
        alloc_table_release_range(inbox->table, event.pid, event.address, event.size);
        break;
    default:
        break;
    }
}

/* A writer may have been killed halfway. */
static bool should_wait_for_writer(struct shm_reader *inbox) {
    if (!inbox->stuck_since)
        inbox->stuck_since = inbox->now;
    return inbox->now - inbox->stuck_since < WRITER_TIMEOUT;
}

void shm_reader_drain(struct shm_reader *inbox) {
    struct heap_channel *channel = inbox->channel;
    inbox->now = loop_now();
    uint64_t waiting = channel->head - inbox->tail;
    for (uint64_t left = MIN(waiting, CHANNEL_RECORDS); left; left--) {
        struct channel_record *record = &channel->records[inbox->tail % CHANNEL_RECORDS];
        bool written = record->written == inbox->tail + 1;
        if (!written && should_wait_for_writer(inbox))
            return;
        struct channel_event event = *(volatile struct channel_event *)&record->event;
        if (written && event.pid > 0)
            handle_event(inbox, event);
        else
            inbox->counts.lost_samples++;
        inbox->stuck_since = 0;
        channel->tail = ++inbox->tail;
    }
}
