#include "sources/native/heap/alloc_table.h"

#include <math.h>
#include <search.h>
#include <unistd.h>

#include "sources/native/heap/preload_library.h"
#include "system/procfs.h"

/* Estimates of all allocations, not only the sampled ones. */
struct alloc_totals {
    double allocated_objects, allocated_bytes, in_use_objects, in_use_bytes;
};

struct live_block {
    uint64_t start, limit;
    double scale;   /* how many allocations it stands for */
    double objects; /* equal to `scale`, or 0 for the second part of a split block */
    struct alloc_totals *totals;
};

struct process_blocks {
    pid_t pid;
    string_id name;
    void *blocks; /* a tsearch tree of blocks that never overlap */
};

struct alloc_table {
    struct target *target;
    struct pool *pool;
    struct arena *arena;
    int64_t period;
    struct interner *pids, *samples;
    VEC(struct process_blocks) processes;
    VEC(struct alloc_totals *) totals; /* by index in `samples` */
};

struct alloc_table *alloc_table_new(struct target *target, int64_t period) {
    struct alloc_table *table = xmalloc(sizeof *table);
    *table = (struct alloc_table){.target = target,
                                  .pool = native_pool(native_of(target->context)),
                                  .arena = arena_new(),
                                  .period = period,
                                  .pids = interner_new(),
                                  .samples = interner_new()};
    return table;
}

void alloc_table_free(struct alloc_table *table) {
    vec_each(process, &table->processes)
        tdestroy(process->blocks, free);
    vec_free(&table->processes);
    vec_free(&table->totals);
    interner_free(table->pids);
    interner_free(table->samples);
    arena_free(table->arena);
    free(table);
}

static struct process_blocks *process_of(struct alloc_table *table, pid_t pid) {
    struct process_blocks *process = vec_at(&table->processes, interner_add(table->pids, KEY_OF(pid)));
    process->pid = pid;
    return process;
}

/* Overlapping blocks compare equal, so a search finds one that overlaps a range. */
static int compare_blocks(const void *left, const void *right) {
    const struct live_block *a = left, *b = right;
    if (a->limit <= b->start)
        return -1;
    if (a->start >= b->limit)
        return 1;
    return 0;
}

static struct live_block *find_block(struct process_blocks *process, uint64_t start, uint64_t limit) {
    struct live_block **found =
        tfind(&(struct live_block){.start = start, .limit = limit}, &process->blocks, compare_blocks);
    return found ? *found : NULL;
}

static void insert_block(struct process_blocks *process, struct live_block block) {
    struct live_block *copy = xmalloc(sizeof *copy);
    *copy = block;
    alloc_check(tsearch(copy, &process->blocks, compare_blocks));
    block.totals->in_use_objects += block.objects;
    block.totals->in_use_bytes += block.scale * (double)(block.limit - block.start);
}

static void free_block(void *item) {
    struct live_block *block = item;
    block->totals->in_use_objects -= block->objects;
    block->totals->in_use_bytes -= block->scale * (double)(block->limit - block->start);
    free(block);
}

static void remove_block(struct process_blocks *process, struct live_block *block) {
    tdelete(block, &process->blocks, compare_blocks);
    free_block(block);
}

void alloc_table_release(struct alloc_table *table, pid_t pid, uint64_t address) {
    struct process_blocks *process = process_of(table, pid);
    if (address == UINT64_MAX)
        return;
    struct live_block *block = find_block(process, address, address + 1);
    if (block && block->start == address)
        remove_block(process, block);
}

/* Removes a block, and puts back its parts outside [start, limit). Only one of those counts as an object. */
static void trim_block(struct process_blocks *process, struct live_block *block, uint64_t start, uint64_t limit) {
    struct live_block before = *block;
    struct live_block after = *block;
    remove_block(process, block);
    if (before.start < start) {
        before.limit = start;
        insert_block(process, before);
        after.objects = 0;
    }
    if (after.limit > limit) {
        after.start = limit;
        insert_block(process, after);
    }
}

bool alloc_table_release_range(struct alloc_table *table, pid_t pid, uint64_t address, uint64_t size) {
    struct process_blocks *process = process_of(table, pid);
    uint64_t limit = address + size;
    if (limit <= address)
        return false;
    struct live_block *block = find_block(process, address, limit);
    bool found = block != NULL;
    for (; block; block = find_block(process, address, limit))
        trim_block(process, block, address, limit);
    return found;
}

void alloc_table_release_process(struct alloc_table *table, pid_t pid) {
    struct process_blocks *process = process_of(table, pid);
    tdestroy(TAKE(process->blocks), free_block);
    process->name = 0;
}

uint64_t alloc_table_round_to_pages(uint64_t size) {
    uint64_t page = (uint64_t)getpagesize();
    return (size + page - 1) / page * page;
}

bool alloc_table_process_is_alive(pid_t pid) {
    struct procfs_task task;
    return procfs_read_task(pid, 0, &task) && (task.rss_bytes > 0 || task.threads > 1);
}

void alloc_table_release_ended(struct alloc_table *table) {
    vec_each(process, &table->processes)
        if (process->blocks && !alloc_table_process_is_alive(process->pid))
            alloc_table_release_process(table, process->pid);
}

static bool is_allocator(const struct pool *pool, frame_id id) {
    const struct frame *frame = pool_frame(pool, id);
    struct bytes file = bytes_base_name(bytes_of(pool_string(pool, pool_mapping(pool, frame->mapping)->file)));
    return bytes_starts_with(file, PRELOAD_LIBRARY_NAME) ||
           bytes_starts_with(bytes_of(pool_function(pool, frame->function)), "operator new");
}

static stack_id stack_of(struct pool *pool, struct stack stack) {
    size_t skipped = 0;
    while (skipped < stack.depth && is_allocator(pool, stack.frames[skipped]))
        skipped++;
    if (skipped < stack.depth)
        return pool_add_stack(pool, stack.frames + skipped, stack.depth - skipped);
    return pool_add_stack(pool, (frame_id[]){pool_add_unnamed_frame(pool, 0, 0)}, 1);
}

static labels_id labels_of(struct pool *pool, struct process_blocks *process, bool truncated) {
    if (!process->name) {
        struct procfs_task task;
        const char *name = procfs_read_task(process->pid, 0, &task) ? task.name : "?";
        process->name = pool_add_string(pool, bytes_of(name));
    }
    struct label labels[] = {{.key = pool_add_string(pool, bytes_of("process")), .text = process->name},
                             {.key = pool_add_string(pool, bytes_of("pid")), .number = process->pid},
                             {.key = pool_add_string(pool, bytes_of(LABEL_TRUNCATED)), .number = 1}};
    size_t count = COUNT_OF(labels);
    if (!truncated)
        count--;
    return pool_add_labels(pool, labels, count);
}

void alloc_table_add(struct alloc_table *table, struct sampled_allocation allocation) {
    if (allocation.address + allocation.size <= allocation.address)
        return;
    alloc_table_release_range(table, allocation.pid, allocation.address, allocation.size);
    struct process_blocks *process = process_of(table, allocation.pid);
    struct sample sample = {stack_of(table->pool, allocation.stack),
                            labels_of(table->pool, process, allocation.truncated)};
    struct alloc_totals **totals = vec_at(&table->totals, interner_add(table->samples, KEY_OF(sample)));
    if (!*totals)
        *totals = arena_one(table->arena, struct alloc_totals);
    double size = (double)allocation.size, scale = 1 / allocation.probability;
    (*totals)->allocated_objects += scale;
    (*totals)->allocated_bytes += scale * size;
    insert_block(process,
                 (struct live_block){allocation.address, allocation.address + allocation.size, scale, scale, *totals});
}

static int64_t round_estimate(double estimate) {
    return llround(fmin(fmax(estimate, 0), 0x1p62));
}

void alloc_table_store(struct alloc_table *table, size_t snapshot, const char *name) {
    AUTO(profile) profile = profile_new(table->pool);
    profile_add_type(profile, "alloc_objects", "count");
    profile_add_type(profile, "alloc_space", "bytes");
    profile_add_type(profile, "inuse_objects", "count");
    profile_add_type(profile, "inuse_space", "bytes");
    profile_set_kind(profile, PROFILE_HEAP);
    profile->period_type =
        (struct value_type){pool_add_string(table->pool, bytes_of("space")), vec_last(&profile->types)->unit};
    profile->period = table->period;
    profile->time = run_context_date(table->target->context);
    for (uint32_t id = 0; id < table->totals.count; id++) {
        const struct sample *sample = (const void *)interner_key(table->samples, id).data;
        const struct alloc_totals *sum = table->totals.items[id];
        profile_add_sample(profile, sample->stack, sample->labels,
                           (int64_t[]){round_estimate(sum->allocated_objects), round_estimate(sum->allocated_bytes),
                                       round_estimate(sum->in_use_objects), round_estimate(sum->in_use_bytes)});
    }
    target_store_profile(table->target, CAPTURE_HEAP, snapshot, name, profile);
}
