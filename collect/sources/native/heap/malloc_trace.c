#include "sources/native/heap/malloc_trace.h"

#include <math.h>
#include <sys/mman.h>

/* Uprobes give no records of new mappings, so the mappings are read again this often. */
#define SPACE_LIFETIME SECOND

enum { NONE = UPROBE_NO_ARGUMENT, RETURN_TAG = 1 << 8 };
enum alloc_effect { ALLOCATES, ALLOCATES_VIA_POINTER, RESIZES, FREES, MAPS, REMAPS, UNMAPS };

/* The functions that free are probed first, so that no allocation is seen without its free. `new` calls one of
 * these. It is not probed itself, because an exception cannot unwind through a return probe. */
static const struct alloc_function {
    const char *name;
    enum alloc_effect effect;
    int size_argument, count_argument; /* argument indexes, or NONE */
} functions[] = {
    {"free", FREES, NONE, NONE},
    {"munmap", UNMAPS, 1, NONE},
    {"realloc", RESIZES, 1, NONE},
    {"mremap", REMAPS, 2, NONE},
    {"malloc", ALLOCATES, 0, NONE},
    {"calloc", ALLOCATES, 1, 0},
    {"memalign", ALLOCATES, 1, NONE},
    {"aligned_alloc", ALLOCATES, 1, NONE},
    {"posix_memalign", ALLOCATES_VIA_POINTER, 2, NONE},
    {"mmap", MAPS, 1, NONE},
};

/* A thread's outermost open call. Nested calls, such as the mmap inside malloc, are ignored. */
struct alloc_call {
    const struct alloc_function *function; /* NULL if the thread is in no call */
    uint64_t stack_pointer, arguments[CPU_ARCH_ARGUMENTS];
    stack_id stack; /* 0 if it was not sampled */
    bool truncated;
};

struct malloc_trace {
    struct pool *pool;
    struct alloc_table *table;
    struct perf_tasks *tasks;
    int64_t spaces_read_at;
    struct interner *threads;
    VEC(struct alloc_call) open_calls; /* by index in `threads` */
    uint64_t seen, gaps;
};

struct malloc_trace *malloc_trace_new(struct native *native, struct alloc_table *table) {
    struct malloc_trace *trace = xmalloc(sizeof *trace);
    *trace = (struct malloc_trace){
        .pool = native_pool(native), .table = table, .tasks = native_new_tasks(native), .threads = interner_new()};
    return trace;
}

void malloc_trace_free(struct malloc_trace *trace) {
    perf_tasks_free(trace->tasks);
    interner_free(trace->threads);
    vec_free(&trace->open_calls);
    free(trace);
}

static bool returns_memory(const struct alloc_function *function) {
    return function->effect != FREES && function->effect != UNMAPS;
}

/* A mapping is always sampled, so that mremap can tell whether it is anonymous. */
static bool is_mapping(const struct alloc_function *function) {
    return function->effect == MAPS || function->effect == REMAPS;
}

static struct error *probe_function(struct uprobes *probes, pid_t pid, uint32_t index, struct entry_point entry_point) {
    /* These say when a probe records the stack. */
    static const struct uprobe_size never = {NONE, NONE, 0};
    static const struct uprobe_size always = {NONE, NONE, UPROBE_PERIOD};

    const struct alloc_function *function = &functions[index];
    struct uprobe entry_probe = {.pid = pid, .at = entry_point, .tag = index, .size = never};
    if (!returns_memory(function))
        return uprobes_add(probes, entry_probe);

    struct uprobe return_probe = {
        .pid = pid, .at = entry_point, .on_return = true, .tag = index | RETURN_TAG, .size = never};
    if (function->effect == ALLOCATES_VIA_POINTER)
        return_probe.size = always;
    struct error *err = uprobes_add(probes, return_probe);
    if (err)
        return err;

    if (is_mapping(function))
        entry_probe.size = always;
    else
        entry_probe.size = (struct uprobe_size){function->size_argument, function->count_argument, 0};
    return uprobes_add(probes, entry_probe);
}

struct error *malloc_trace_add_probes(struct uprobes *probes, pid_t pid, enum malloc_trace_stage stage) {
    AUTO(arena) arena = arena_new();
    const char *names[COUNT_OF(functions)];
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        names[i] = functions[i].name;
    const struct entry_point *points = entry_points_find(arena, pid, names, COUNT_OF(names));
    if (!points[0].path)
        return error_new("process %d has no malloc and free to trace: it is static and stripped, 32-bit, or not "
                         "written in C, C++ or Rust",
                         pid);
    if (stage == MALLOC_TRACE_FREE_ONLY)
        return probe_function(probes, pid, 0, points[0]);
    struct error *err = NULL;
    for (uint32_t i = 1; i < COUNT_OF(functions) && !err; i++) {
        bool is_alias = points[i].path == points[i - 1].path && points[i].offset == points[i - 1].offset;
        if (points[i].path && !is_alias)
            err = probe_function(probes, pid, i, points[i]);
    }
    return err;
}

static void record_stack(struct malloc_trace *trace, struct alloc_call *call, const struct perf_record *record) {
    if (record->time - trace->spaces_read_at > SPACE_LIFETIME) {
        perf_tasks_reset(trace->tasks);
        trace->spaces_read_at = record->time;
    }
    struct stack stack = pool_stack(trace->pool, perf_tasks_stack(trace->tasks, record, &call->truncated));
    size_t skipped = 1; /* the probed function, and what was inlined at its start */
    while (skipped < stack.depth && pool_frame(trace->pool, stack.frames[skipped - 1])->flags & FRAME_INLINED)
        skipped++;
    skipped = MIN(skipped, stack.depth - 1);
    call->stack = pool_add_stack(trace->pool, stack.frames + skipped, stack.depth - skipped);
}

/* Releases the memory that the call frees or replaces. Returns whether its result will count as heap. */
static bool release_arguments(struct alloc_table *table, pid_t pid, const struct alloc_call *call) {
    const uint64_t *arguments = call->arguments;
    switch (call->function->effect) {
    case FREES:
    case RESIZES:
        alloc_table_release(table, pid, arguments[0]);
        return true;
    case UNMAPS:
    case REMAPS:
        return alloc_table_release_range(table, pid, arguments[0], alloc_table_round_to_pages(arguments[1]));
    case MAPS:
        if (arguments[3] & MAP_FIXED)
            alloc_table_release_range(table, pid, arguments[0], alloc_table_round_to_pages(arguments[1]));
        return arguments[3] & MAP_ANONYMOUS && (int)arguments[2] != PROT_NONE;
    default:
        return true;
    }
}

static void on_entry(struct malloc_trace *trace, struct alloc_call *open, struct alloc_call call,
                     const struct perf_record *record) {
    if (open->function && call.stack_pointer <= open->stack_pointer)
        return;
    trace->seen++;
    bool is_heap = release_arguments(trace->table, record->pid, &call);
    if (is_heap && record->stack.length)
        record_stack(trace, &call, record);
    if (returns_memory(call.function))
        *open = call;
    else
        *open = (struct alloc_call){0};
}

/* The address that the call allocated, or 0. */
static uint64_t result_of(const struct alloc_call *call, const struct unwind_state *thread) {
    uint64_t result = thread->registers[0];
    if (call->function->effect != ALLOCATES_VIA_POINTER)
        return result == UINT64_MAX ? 0 : result; /* MAP_FAILED */
    /* posix_memalign's result can be read only if it is stored on the stack, as it usually is. */
    uint64_t address = 0;
    if ((int)result != 0 || !unwind_read(thread, call->arguments[0], &address))
        return 0;
    return address;
}

static void on_return(struct malloc_trace *trace, struct alloc_call *open, pid_t pid,
                      const struct unwind_state *thread) {
    if (!open->function || thread->registers[thread->arch->stack_pointer] < open->stack_pointer)
        return;
    const struct alloc_function *function = open->function;
    uint64_t address = result_of(open, thread);
    uint64_t size = open->arguments[function->size_argument];
    if (function->count_argument != NONE)
        size *= open->arguments[function->count_argument];
    struct sampled_allocation allocation = {.pid = pid,
                                            .address = address,
                                            .size = size,
                                            .probability = fmin(1, (double)size / UPROBE_PERIOD),
                                            .stack = pool_stack(trace->pool, open->stack),
                                            .truncated = open->truncated};
    if (is_mapping(function)) {
        allocation.size = alloc_table_round_to_pages(size);
        allocation.probability = 1;
    }
    if (address && open->stack)
        alloc_table_add(trace->table, allocation);
    else if (address) /* in case the free of the previous block there was lost */
        alloc_table_release_range(trace->table, pid, address, allocation.size);
    open->function = NULL;
}

void malloc_trace_on_hit(void *context, uint32_t tag, const struct perf_record *record) {
    struct malloc_trace *trace = context;
    struct unwind_state thread;
    if (!record) {
        trace->gaps++;
        trace->open_calls.count = 0;
        return;
    }
    if (!perf_record_thread(record, &thread))
        return;
    struct alloc_call *open = vec_at(&trace->open_calls, interner_add(trace->threads, KEY_OF(record->tid)));
    if (tag & RETURN_TAG) {
        on_return(trace, open, record->pid, &thread);
        return;
    }
    struct alloc_call call = {.function = &functions[tag],
                              .stack_pointer = thread.registers[thread.arch->stack_pointer]};
    for (size_t i = 0; i < CPU_ARCH_ARGUMENTS; i++)
        call.arguments[i] = thread.registers[thread.arch->arguments[i]];
    on_entry(trace, open, call, record);
}

uint64_t malloc_trace_call_count(const struct malloc_trace *trace) {
    return trace->seen;
}

uint64_t malloc_trace_gap_count(const struct malloc_trace *trace) {
    return trace->gaps;
}
