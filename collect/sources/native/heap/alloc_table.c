#include "sources/native/heap/alloc_table.h"

#include <math.h>
#include <search.h>
#include <unistd.h>

#include "sources/native/heap/preload_library.h"
#include "sources/system/procfs.h"

/* Estimates of all allocations, not only the sampled ones. */
struct alloc_totals {
    double allocated_objects, allocated_bytes, in_use_objects, in_use_bytes;
};

struct live_block {
    uint64_t start, limit;
    double scale;   /* how many allocations it stands for */
    double objects; /* the same, or 0 for what remains behind a hole */
    struct alloc_totals *totals;
};

struct process_blocks {
    pid_t pid;
    string_id name;
    void *blocks; /* a tsearch tree; they never overlap */
};

struct alloc_table {
    struct target *target;
    struct pool *pool;
    struct arena *arena;
    int64_t period;
    struct interner *pids, *samples;
    VEC(struct process_blocks) processes;
    VEC(struct alloc_totals *) totals; /* by sample */
};

struct alloc_table *alloc_table_new(struct target *target, int64_t period) {
    struct alloc_table *ledger = xmalloc(sizeof *ledger);
    *ledger = (struct alloc_table){.target = target,
                                   .pool = native_pool(native_of(target->context)),
                                   .arena = arena_new(),
                                   .period = period,
                                   .pids = interner_new(),
                                   .samples = interner_new()};
    return ledger;
}

void alloc_table_free(struct alloc_table *ledger) {
    vec_each(process, &ledger->processes)
        tdestroy(process->blocks, free);
    vec_free(&ledger->processes);
    vec_free(&ledger->totals);
    interner_free(ledger->pids);
    interner_free(ledger->samples);
    arena_free(ledger->arena);
    free(ledger);
}

static struct process_blocks *process_of(struct alloc_table *ledger, pid_t pid) {
    struct process_blocks *process = vec_at(&ledger->processes, interner_add(ledger->pids, KEY_OF(pid)));
    process->pid = pid;
    return process;
}

/* Blocks that overlap are equal, so a search finds any that a range touches. */
static int compare_blocks(const void *left, const void *right) {
    const struct live_block *a = left, *b = right;
    return a->limit <= b->start ? -1 : a->start >= b->limit;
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

void alloc_table_release(struct alloc_table *ledger, pid_t pid, uint64_t address) {
    struct process_blocks *process = process_of(ledger, pid);
    struct live_block *block = address < UINT64_MAX ? find_block(process, address, address + 1) : NULL;
    if (block && block->start == address)
        remove_block(process, block);
}

bool alloc_table_release_range(struct alloc_table *ledger, pid_t pid, uint64_t address, uint64_t size) {
    struct process_blocks *process = process_of(ledger, pid);
    uint64_t limit = address + size;
    bool any = false;
    for (struct live_block *block; limit > address && (block = find_block(process, address, limit)); any = true) {
        struct live_block was = *block;
        remove_block(process, block);
        if (was.start < address)
            insert_block(process, (struct live_block){was.start, address, was.scale, was.objects, was.totals});
        if (was.limit > limit)
            insert_block(process, (struct live_block){limit, was.limit, was.scale,
                                                      was.start < address ? 0 : was.objects, was.totals});
    }
    return any;
}

void alloc_table_release_process(struct alloc_table *ledger, pid_t pid) {
    struct process_blocks *process = process_of(ledger, pid);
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

void alloc_table_release_ended(struct alloc_table *ledger) {
    vec_each(process, &ledger->processes)
        if (process->blocks && !alloc_table_process_is_alive(process->pid))
            alloc_table_release_process(ledger, process->pid);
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

static labels_id labels_of(struct pool *pool, struct process_blocks *process, bool cut) {
    struct procfs_task task;
    if (!process->name)
        process->name = pool_add_string(pool, bytes_of(procfs_read_task(process->pid, 0, &task) ? task.name : "?"));
    struct label labels[] = {{.key = pool_add_string(pool, bytes_of("process")), .text = process->name},
                             {.key = pool_add_string(pool, bytes_of("pid")), .number = process->pid},
                             {.key = pool_add_string(pool, bytes_of(LABEL_TRUNCATED)), .number = 1}};
    return pool_add_labels(pool, labels, COUNT_OF(labels) - !cut);
}

void alloc_table_add(struct alloc_table *ledger, struct sampled_allocation allocation) {
    if (allocation.address + allocation.size <= allocation.address)
        return;
    alloc_table_release_range(ledger, allocation.pid, allocation.address, allocation.size);
    struct process_blocks *process = process_of(ledger, allocation.pid);
    struct sample sample = {stack_of(ledger->pool, allocation.stack),
                            labels_of(ledger->pool, process, allocation.truncated)};
    struct alloc_totals **totals = vec_at(&ledger->totals, interner_add(ledger->samples, KEY_OF(sample)));
    if (!*totals)
        *totals = arena_one(ledger->arena, struct alloc_totals);
    double size = (double)allocation.size, scale = 1 / allocation.probability;
    (*totals)->allocated_objects += scale;
    (*totals)->allocated_bytes += scale * size;
    insert_block(process,
                 (struct live_block){allocation.address, allocation.address + allocation.size, scale, scale, *totals});
}

static int64_t round_estimate(double estimate) {
    return llround(fmin(fmax(estimate, 0), 0x1p62));
}

void alloc_table_store(struct alloc_table *ledger, size_t snapshot, const char *name) {
    AUTO(profile) profile = profile_new(ledger->pool);
    profile_add_type(profile, "alloc_objects", "count");
    profile_add_type(profile, "alloc_space", "bytes");
    profile_add_type(profile, "inuse_objects", "count");
    profile_add_type(profile, "inuse_space", "bytes");
    profile_set_kind(profile, PROFILE_HEAP);
    profile->period_type =
        (struct value_type){pool_add_string(ledger->pool, bytes_of("space")), vec_last(&profile->types)->unit};
    profile->period = ledger->period;
    profile->time = run_context_date(ledger->target->context);
    for (uint32_t id = 0; id < ledger->totals.count; id++) {
        const struct sample *sample = (const void *)interner_key(ledger->samples, id).data;
        const struct alloc_totals *sum = ledger->totals.items[id];
        profile_add_sample(profile, sample->stack, sample->labels,
                           (int64_t[]){round_estimate(sum->allocated_objects), round_estimate(sum->allocated_bytes),
                                       round_estimate(sum->in_use_objects), round_estimate(sum->in_use_bytes)});
    }
    target_store_profile(ledger->target, CAPTURE_HEAP, snapshot, name, profile);
}
