/* What the collector reads from the kernel and from the processes that it watches. Every file is the input's, and
 * the only process that exists is the fuzzer itself. */
#include <sys/shm.h>
#include <unistd.h>

#include "base/cursor.h"
#include "fuzz.h"
#include "sources/native/heap/malloc_trace.h"
#include "sources/native/heap/preload_library.h"
#include "sources/native/heap/shm_reader.h"
#include "sources/native/perf/cpu_ring.h"
#include "sources/native/preload/channel.h"

#define MAPS \
    "/maps\n" \
    "1000-2000 r-xp 00000000 08:01 1 /" PRELOAD_LIBRARY_NAME "\n" \
    "2000-3000 r-xp 00000000 08:01 2 /shop\n"

/* Maps a pid to ours, or to one that no process can have, because Linux uses only 22 bits. */
static pid_t harmless_pid(pid_t pid) {
    if (pid <= 0)
        return pid;
    if (pid == 1)
        return getpid();
    return pid | 1 << 30;
}

static void handle_record(struct malloc_trace *trace, struct perf_tasks *tasks, struct perf_record *record) {
    enum { PROBED_FUNCTIONS = 10, RETURNED = 1 << 8 };
    record->pid = harmless_pid(record->pid);
    record->parent_pid = harmless_pid(record->parent_pid);
    record->time &= INT64_MAX; /* the kernel's clock */
    perf_tasks_update(tasks, record);
    if (record->type == PERF_RECORD_SAMPLE) {
        perf_tasks_sample(tasks, record);
        malloc_trace_on_hit(trace, (record->misc & RETURNED) | (record->misc >> 9) % PROBED_FUNCTIONS, record);
    } else if (record->lost) {
        perf_tasks_reset(tasks);
        malloc_trace_on_hit(trace, 0, NULL);
    }
}

/* Records are written one by one with a true size, as the kernel does, to a ring so small that many wrap around. */
static bool write_record(struct cpu_ring *ring, struct cursor *in) {
    struct perf_event_header header = {0};
    header.type = (uint32_t)cursor_little_endian(in, 4);
    header.misc = (uint16_t)cursor_little_endian(in, 2);
    uint64_t size = cursor_little_endian(in, 2) % ring->size / 8 * 8;
    header.size = (uint16_t)MAX(size, sizeof header);
    struct bytes body = cursor_bytes(in, header.size - sizeof header);
    char *data = (char *)ring->page + ring->page->data_offset;
    for (size_t i = 0; !in->overrun && i < header.size; i += 8, ring->page->data_head += 8)
        memcpy(data + ring->page->data_head % ring->size, i ? body.data + i - 8 : (const char *)&header, 8);
    return !in->overrun;
}

static void read_perf_records(struct bytes input) {
    enum { PAGE = 4096, RING = 512 };
    struct cursor in = cursor_over(input);
    struct perf_event_attr event = {.sample_id_all = 1, .sample_regs_user = perf_record_register_mask()};
    event.sample_type = cursor_little_endian(&in, 4);
    event.read_format = cursor_little_endian(&in, 4);
    AUTO(arena) arena = arena_new();
    struct cpu_ring ring = {.page = arena_alloc(arena, PAGE + RING, 1), .size = RING};
    ring.page->data_offset = PAGE;
    struct target target = {.context = &(struct run_context){.arena = arena, .native = native_new(arena)}};
    fuzz_replace_files(bytes_of(MAPS));
    struct alloc_table *table = alloc_table_new(&target, UPROBE_PERIOD);
    struct malloc_trace *trace = malloc_trace_new(native_of(target.context), table);
    struct perf_tasks *tasks = native_new_tasks(native_of(target.context));
    for (AUTO_BUFFER scratch = {0}; write_record(&ring, &in);) {
        cpu_ring_read_head(&ring);
        struct bytes whole = cpu_ring_peek(&ring, &scratch);
        struct perf_record record;
        perf_record_event_id(whole, &event);
        if (perf_record_parse(whole, &event, &record))
            handle_record(trace, tasks, &record);
        cpu_ring_release(&ring, whole.length);
        fuzz_require(ring.tail == ring.head);
    }
    perf_tasks_free(tasks);
    malloc_trace_free(trace);
    alloc_table_free(table);
    fuzz_restore_files();
}

/* An event, then for an allocation its stack's registers and first words. The top bit of the kind leaves it unfinished.
 */
static bool send_event(struct heap_channel *channel, struct cursor *in) {
    enum { STACK_START = 12 * 8, UNFINISHED = 1 << 15 };
    struct channel_record *record = &channel->records[channel->head % CHANNEL_RECORDS];
    struct bytes event = cursor_bytes(in, sizeof record->event);
    memcpy(&record->event, event.data, event.length);
    record->event.pid = harmless_pid(record->event.pid);
    if (record->event.kind == CHANNEL_ALLOCATED) {
        struct bytes stack = cursor_bytes(in, STACK_START);
        memcpy(&channel->stacks[record->event.stack % CHANNEL_STACKS], stack.data, stack.length);
    }
    if (!in->overrun)
        channel->head++;
    record->written = record->event.kind & UNFINISHED ? 0 : channel->head;
    return !in->overrun;
}

static void read_heap_messages(struct bytes input) {
    AUTO(arena) arena = arena_new();
    struct target target = {.context = &(struct run_context){.arena = arena, .native = native_new(arena)}};
    struct alloc_table *table = alloc_table_new(&target, CHANNEL_PERIOD);
    struct shm_reader *reader = NULL;
    fuzz_require(fuzz_accepted(shm_reader_open(native_of(target.context), table, &reader)));
    AUTO_FREE char *address = shm_reader_address(reader);
    struct heap_channel *channel = shmat((int)strtol(address, NULL, 10), NULL, 0);
    fuzz_replace_files(bytes_of(MAPS));
    struct cursor in = cursor_over(input);
    uint64_t false_head = cursor_little_endian(&in, 8);
    while (send_event(channel, &in))
        shm_reader_drain(reader);
    channel->head = false_head;
    shm_reader_drain(reader);
    shm_reader_counts(reader);
    alloc_table_release_ended(table);
    fuzz_restore_files();
    shmdt(channel);
    shm_reader_close(reader);
    alloc_table_free(table);
}

const struct fuzz_target native_targets[] = {
    {"perf-records",
     "bundle/formats/perf/perf_{record,tasks}.c bundle/symbols/address_space.c "
     "collect/sources/native/{perf/cpu_ring,heap/malloc_trace}.c",
     read_perf_records},
    {"heap-messages", "collect/sources/native/heap/{shm_reader,alloc_table}.c", read_heap_messages},
    {0},
};
