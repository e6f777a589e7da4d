#include "sources/native/ledger.h"

#include <math.h>
#include <search.h>
#include <unistd.h>

#include "sources/native/heap_library.h"
#include "sources/system/procfs.h"

/* Estimates of all allocations, not only the sampled ones. */
struct totals {
    double allocated_objects, allocated_bytes, objects, bytes;
};

struct block {
    uint64_t start, limit;
    double scale;   /* how many allocations it stands for */
    double objects; /* the same, or 0 for what remains behind a hole */
    struct totals *totals;
};

struct process {
    pid_t pid;
    string_id name;
    void *blocks; /* a tsearch tree; they never overlap */
};

struct ledger {
    struct target *target;
    struct pool *pool;
    struct arena *arena;
    int64_t period;
    struct interner *pids, *samples;
    VEC(struct process) processes;
    VEC(struct totals *) totals; /* by sample */
};

struct ledger *ledger_new(struct target *target, int64_t period) {
    struct ledger *ledger = xmalloc(sizeof *ledger);
    *ledger = (struct ledger){.target = target,
                              .pool = native_pool(native_of(target->run)),
                              .arena = arena_new(),
                              .period = period,
                              .pids = interner_new(),
                              .samples = interner_new()};
    return ledger;
}

void ledger_free(struct ledger *ledger) {
    vec_each(process, &ledger->processes)
        tdestroy(process->blocks, free);
    vec_free(&ledger->processes);
    vec_free(&ledger->totals);
    interner_free(ledger->pids);
    interner_free(ledger->samples);
    arena_free(ledger->arena);
    free(ledger);
}

static struct process *process_of(struct ledger *ledger, pid_t pid) {
    struct process *process = vec_at(&ledger->processes, interner_add(ledger->pids, KEY_OF(pid)));
    process->pid = pid;
    return process;
}

/* Blocks that overlap are equal, so a search finds any that a range touches. */
static int compare_blocks(const void *left, const void *right) {
    const struct block *a = left, *b = right;
    return a->limit <= b->start ? -1 : a->start >= b->limit;
}

static struct block *find(struct process *process, uint64_t start, uint64_t limit) {
    struct block **found = tfind(&(struct block){.start = start, .limit = limit}, &process->blocks, compare_blocks);
    return found ? *found : NULL;
}

static void insert(struct process *process, struct block block) {
    struct block *copy = xmalloc(sizeof *copy);
    *copy = block;
    alloc_check(tsearch(copy, &process->blocks, compare_blocks));
    block.totals->objects += block.objects;
    block.totals->bytes += block.scale * (double)(block.limit - block.start);
}

static void write_off(void *item) {
    struct block *block = item;
    block->totals->objects -= block->objects;
    block->totals->bytes -= block->scale * (double)(block->limit - block->start);
    free(block);
}

static void take_out(struct process *process, struct block *block) {
    tdelete(block, &process->blocks, compare_blocks);
    write_off(block);
}

void ledger_release(struct ledger *ledger, pid_t pid, uint64_t address) {
    struct process *process = process_of(ledger, pid);
    struct block *block = address < UINT64_MAX ? find(process, address, address + 1) : NULL;
    if (block && block->start == address)
        take_out(process, block);
}

bool ledger_release_range(struct ledger *ledger, pid_t pid, uint64_t address, uint64_t size) {
    struct process *process = process_of(ledger, pid);
    uint64_t limit = address + size;
    bool any = false;
    for (struct block *block; limit > address && (block = find(process, address, limit)); any = true) {
        struct block was = *block;
        take_out(process, block);
        if (was.start < address)
            insert(process, (struct block){was.start, address, was.scale, was.objects, was.totals});
        if (was.limit > limit)
            insert(process,
                   (struct block){limit, was.limit, was.scale, was.start < address ? 0 : was.objects, was.totals});
    }
    return any;
}

void ledger_release_process(struct ledger *ledger, pid_t pid) {
    struct process *process = process_of(ledger, pid);
    tdestroy(TAKE(process->blocks), write_off);
    process->name = 0;
}

uint64_t ledger_whole_pages(uint64_t size) {
    uint64_t page = (uint64_t)getpagesize();
    return (size + page - 1) / page * page;
}

bool ledger_is_alive(pid_t pid) {
    struct procfs_task task;
    return procfs_read_task(pid, 0, &task) && (task.rss_bytes > 0 || task.threads > 1);
}

void ledger_release_ended(struct ledger *ledger) {
    vec_each(process, &ledger->processes)
        if (process->blocks && !ledger_is_alive(process->pid))
            ledger_release_process(ledger, process->pid);
}

static bool is_allocator(const struct pool *pool, frame_id id) {
    const struct frame *frame = pool_frame(pool, id);
    struct bytes file = bytes_base_name(bytes_of(pool_string(pool, pool_mapping(pool, frame->mapping)->file)));
    return bytes_starts_with(file, HEAP_LIBRARY_NAME) ||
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

static labels_id labels_of(struct pool *pool, struct process *process, bool cut) {
    struct procfs_task task;
    if (!process->name)
        process->name = pool_add_string(pool, bytes_of(procfs_read_task(process->pid, 0, &task) ? task.name : "?"));
    struct label labels[] = {{.key = pool_add_string(pool, bytes_of("process")), .text = process->name},
                             {.key = pool_add_string(pool, bytes_of("pid")), .number = process->pid},
                             {.key = pool_add_string(pool, bytes_of(LABEL_CUT)), .number = 1}};
    return pool_add_labels(pool, labels, COUNT_OF(labels) - !cut);
}

void ledger_add(struct ledger *ledger, struct ledger_allocation allocation) {
    if (allocation.address + allocation.size <= allocation.address)
        return;
    ledger_release_range(ledger, allocation.pid, allocation.address, allocation.size);
    struct process *process = process_of(ledger, allocation.pid);
    struct sample sample = {stack_of(ledger->pool, allocation.stack), labels_of(ledger->pool, process, allocation.cut)};
    struct totals **totals = vec_at(&ledger->totals, interner_add(ledger->samples, KEY_OF(sample)));
    if (!*totals)
        *totals = arena_one(ledger->arena, struct totals);
    double size = (double)allocation.size, scale = 1 / allocation.chance;
    (*totals)->allocated_objects += scale;
    (*totals)->allocated_bytes += scale * size;
    insert(process, (struct block){allocation.address, allocation.address + allocation.size, scale, scale, *totals});
}

static int64_t whole(double estimate) {
    return llround(fmin(fmax(estimate, 0), 0x1p62));
}

void ledger_store(struct ledger *ledger, size_t snapshot, const char *name) {
    AUTO(profile) profile = profile_new(ledger->pool);
    profile_add_type(profile, "alloc_objects", "count");
    profile_add_type(profile, "alloc_space", "bytes");
    profile_add_type(profile, "inuse_objects", "count");
    profile_add_type(profile, "inuse_space", "bytes");
    profile_set_kind(profile, PROFILE_HEAP);
    profile->period_type =
        (struct value_type){pool_add_string(ledger->pool, bytes_of("space")), vec_last(&profile->types)->unit};
    profile->period = ledger->period;
    profile->time = run_date(ledger->target->run);
    for (uint32_t id = 0; id < ledger->totals.count; id++) {
        const struct sample *sample = (const void *)interner_key(ledger->samples, id).data;
        const struct totals *sum = ledger->totals.items[id];
        profile_add_sample(profile, sample->stack, sample->labels,
                           (int64_t[]){whole(sum->allocated_objects), whole(sum->allocated_bytes), whole(sum->objects),
                                       whole(sum->bytes)});
    }
    target_store_profile(ledger->target, CAPTURE_HEAP, snapshot, name, profile);
}
