#include "sources/native/heap/shm_reader.h"

#include <errno.h>
#include <math.h>
#include <sys/shm.h>

#include "sources/native/heap/preload_library.h"
#include "sources/native/preload/channel.h"
#include "system/proc_maps.h"
#include "system/procfs.h"

/* How long a process's cached mappings are used. */
#define SPACE_LIFETIME SECOND
/* How long to wait for a record that was reserved but not completed. Its writer may have been killed. */
#define WRITER_TIMEOUT SECOND

/* The cache is direct-mapped by pid, so that a command that keeps starting processes cannot fill our memory. */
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
    struct interner *truncated_stacks; /* stacks that stayed truncated even with fresh mappings */
    struct shm_reader_counts counts;
};

/* The segment is marked for removal at once. It can still be attached by its id, and is freed when its last user
 * detaches. */
struct error *shm_reader_open(struct native *native, struct alloc_table *table, struct shm_reader **out) {
    int id = shmget(IPC_PRIVATE, sizeof(struct heap_channel), 0600);
    if (id < 0)
        return error_from_errno(errno, "the allocation sampler needs shared memory (sysctl kernel.shmmax)");
    struct heap_channel *channel = shmat(id, NULL, 0);
    int errnum = errno;
    shmctl(id, IPC_RMID, NULL);
    if ((intptr_t)channel == -1)
        return error_from_errno(errnum, "the allocation sampler's shared memory can't be attached");
    channel->token = (uint64_t)timestamp_now();
    *out = xmalloc(sizeof **out);
    **out = (struct shm_reader){
        .native = native, .table = table, .channel = channel, .shm_id = id, .truncated_stacks = interner_new()};
    return NULL;
}

void shm_reader_close(struct shm_reader *reader) {
    if (!reader)
        return;
    reader->channel->closed = true;
    shmdt(reader->channel);
    for (size_t i = 0; i < MAX_CACHED_SPACES; i++)
        address_space_free(reader->spaces[i].space);
    interner_free(reader->truncated_stacks);
    free(reader);
}

char *shm_reader_address(const struct shm_reader *reader) {
    AUTO(arena) arena = arena_new();
    uint64_t filters = channel_count_seccomp_filters(procfs_read(arena, "/proc/self/status").data);
    return xasprintf("%d:%llu:%llu", reader->shm_id, (unsigned long long)reader->channel->token,
                     (unsigned long long)filters);
}

/* In /proc/PID/maps, a System V segment has its id as the inode. */
bool shm_reader_is_unsampled(const struct shm_reader *reader, pid_t pid) {
    AUTO(proc_maps) maps = proc_maps_open(pid, 0);
    bool has_mappings = false;
    for (struct proc_mapping mapping; proc_maps_next(maps, &mapping);) {
        if (bytes_starts_with(mapping.path, "/SYSV") && mapping.inode == (uint64_t)reader->shm_id)
            return false;
        has_mappings = true;
    }
    return has_mappings;
}

struct shm_reader_counts shm_reader_counts(const struct shm_reader *reader) {
    struct shm_reader_counts counts = reader->counts;
    counts.lost_samples += reader->channel->lost_samples;
    counts.lost_releases += reader->channel->lost_releases;
    return counts;
}

/* If the process has exited, its last known mappings are kept. */
static void read_space(struct shm_reader *reader, struct cached_space *cached, pid_t pid) {
    AUTO(address_space) space = native_read_space(reader->native, pid);
    if (cached->pid != pid || address_space_region_count(space)) {
        address_space_free(cached->space);
        cached->space = TAKE(space);
    }
    cached->pid = pid;
    cached->read_at = reader->now;
}

static bool starts_in_sampler(const struct pool *pool, const frame_list *frames) {
    if (!frames->count)
        return false;
    const struct mapping *mapping = pool_mapping(pool, pool_frame(pool, frames->items[0])->mapping);
    return bytes_contains(bytes_of(pool_string(pool, mapping->file)), PRELOAD_LIBRARY_NAME);
}

/* Returns whether the stack reaches the root. If not, it may pass through a library that was loaded after the
 * mappings were read, so they are read again, once for each distinct truncated stack. */
static bool unwind(struct shm_reader *reader, pid_t pid, const struct channel_stack *copy, frame_list *frames) {
    struct pool *pool = native_pool(reader->native);
    uint64_t length = *(const volatile uint64_t *)&copy->length;
    struct bytes stack = bytes_prefix((struct bytes){(const char *)copy->words, sizeof copy->words}, length);
    struct unwind_state state = unwind_start(cpu_arch_host(), copy->return_address, copy->stack_pointer, stack);
    unwind_set(&state, state.arch->frame_pointer, copy->frame_pointer);
    state.in_call = true;
    struct cached_space *cached = &reader->spaces[pid % MAX_CACHED_SPACES];
    if (cached->pid != pid || reader->now - cached->read_at > SPACE_LIFETIME)
        read_space(reader, cached, pid);
    if (address_space_unwind(cached->space, state, NULL, frames))
        return true;
    uint32_t seen = interner_count(reader->truncated_stacks);
    stack_id truncated = pool_add_stack(pool, frames->items, frames->count);
    if (interner_add(reader->truncated_stacks, KEY_OF(truncated)) < seen)
        return false;
    read_space(reader, cached, pid);
    frames->count = 0;
    if (!address_space_unwind(cached->space, state, NULL, frames))
        return false;
    /* Fresh mappings helped. The next library to be loaded may give the same truncated stack, so forget them all. */
    interner_free(reader->truncated_stacks);
    reader->truncated_stacks = interner_new();
    return true;
}

static void add_allocation(struct shm_reader *reader, struct channel_event event) {
    if (event.stack >= CHANNEL_STACKS)
        return;
    AUTO_FREE frame_list frames = {0};
    bool is_complete = unwind(reader, event.pid, &reader->channel->stacks[event.stack], &frames);
    channel_release_stack(reader->channel, event.stack);
    double probability = -expm1(-(double)event.size / CHANNEL_PERIOD);
    /* A stack that does not start in the sampler was unwound with the wrong mappings: the process has exited, has
     * executed another program, or is in its own PID namespace. */
    if (starts_in_sampler(native_pool(reader->native), &frames))
        alloc_table_add(
            reader->table,
            (struct sampled_allocation){
                event.pid, event.address, event.size, probability, {frames.items, frames.count}, !is_complete});
    else
        reader->counts.lost_samples++;
}

static void handle_event(struct shm_reader *reader, struct channel_event event) {
    switch (event.kind) {
    case CHANNEL_STARTED:
        reader->counts.programs++;
        alloc_table_release_process(reader->table, event.pid);
        read_space(reader, &reader->spaces[event.pid % MAX_CACHED_SPACES], event.pid);
        break;
    case CHANNEL_OWN_MALLOC:
        reader->counts.own_mallocs++;
        break;
    case CHANNEL_ALLOCATED:
        add_allocation(reader, event);
        break;
    case CHANNEL_FREED:
        alloc_table_release(reader->table, event.pid, event.address);
        break;
    case CHANNEL_UNMAPPED:
        alloc_table_release_range(reader->table, event.pid, event.address, event.size);
        break;
    default:
        break;
    }
}

static bool should_wait_for_writer(struct shm_reader *reader) {
    if (!reader->stuck_since)
        reader->stuck_since = reader->now;
    return reader->now - reader->stuck_since < WRITER_TIMEOUT;
}

void shm_reader_drain(struct shm_reader *reader) {
    struct heap_channel *channel = reader->channel;
    reader->now = loop_now();
    uint64_t waiting = channel->head - reader->tail;
    for (uint64_t left = MIN(waiting, CHANNEL_RECORDS); left; left--) {
        struct channel_record *record = &channel->records[reader->tail % CHANNEL_RECORDS];
        bool written = record->written == reader->tail + 1;
        if (!written && should_wait_for_writer(reader))
            return;
        struct channel_event event = *(volatile struct channel_event *)&record->event;
        if (written && event.pid > 0)
            handle_event(reader, event);
        else
            reader->counts.lost_samples++;
        reader->stuck_since = 0;
        reader->tail++;
        channel->tail = reader->tail;
    }
}
