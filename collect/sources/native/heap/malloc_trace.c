#include "sources/native/heap/malloc_trace.h"

#include <math.h>
#include <sys/mman.h>

/* No records tell of new mappings, so they are read again this often. */
#define SPACE_LIFETIME SECOND

enum { NONE = UPROBE_NO_ARGUMENT, RETURN_TAG = 1 << 8 };
enum alloc_effect { ALLOCATES, ALLOCATES_VIA_POINTER, RESIZES, FREES, MAPS, REMAPS, UNMAPS };

/* Those that release come first, so that no block is seen to come and not to go. `new` calls one of these.
 * It is not probed itself, since an exception can't pass a return probe. */
static const struct alloc_function {
    const char *name;
    enum alloc_effect effect;
    int size_argument, count_argument; /* arguments */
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

/* A thread's outermost call. What the allocator calls in turn, such as mmap, is its own affair. */
struct alloc_call {
    const struct alloc_function *function; /* NULL: there is none */
    uint64_t stack_pointer, arguments[CPU_ARCH_ARGUMENTS];
    stack_id stack; /* 0: it was not sampled */
    bool truncated;
};

struct malloc_trace {
    struct pool *pool;
    struct alloc_table *table;
    struct perf_tasks *tasks;
    int64_t spaces_read_at;
    struct interner *threads;
    VEC(struct alloc_call) open_calls; /* by thread */
    uint64_t seen, gaps;
};

struct malloc_trace *malloc_trace_new(struct native *native, struct alloc_table *ledger) {
    struct malloc_trace *calls = xmalloc(sizeof *calls);
    *calls = (struct malloc_trace){
        .pool = native_pool(native), .table = ledger, .tasks = native_new_tasks(native), .threads = interner_new()};
    return calls;
}

void malloc_trace_free(struct malloc_trace *calls) {
    perf_tasks_free(calls->tasks);
    interner_free(calls->threads);
    vec_free(&calls->open_calls);
    free(calls);
}

static bool returns_memory(const struct alloc_function *function) {
    return function->effect != FREES && function->effect != UNMAPS;
}

/* A mapping is always sampled, so that mremap can tell whether it is anonymous. */
static bool is_mapping(const struct alloc_function *function) {
    return function->effect == MAPS || function->effect == REMAPS;
}

static struct error *probe_function(struct uprobes *probes, pid_t pid, uint32_t index, struct entry_point at) {
    static const struct uprobe_size never = {NONE, NONE, 0}, always = {NONE, NONE, UPROBE_PERIOD};
    const struct alloc_function *function = &functions[index];
    if (!returns_memory(function))
        return uprobes_add(probes, (struct uprobe){pid, at, false, index, never});
    struct uprobe_size by_size = {function->size_argument, function->count_argument, 0};
    struct error *err =
        uprobes_add(probes, (struct uprobe){pid, at, true, index | RETURN_TAG,
                                            function->effect == ALLOCATES_VIA_POINTER ? always : never});
    return err ? err
               : uprobes_add(probes, (struct uprobe){pid, at, false, index, is_mapping(function) ? always : by_size});
}

struct error *malloc_trace_add_probes(struct uprobes *probes, pid_t pid, enum malloc_trace_stage part) {
    AUTO(arena) arena = arena_new();
    const char *names[COUNT_OF(functions)];
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        names[i] = functions[i].name;
    const struct entry_point *points = entry_points_find(arena, pid, names, COUNT_OF(names));
    if (!points[0].path)
        return error_new("process %d has no malloc and free to trace: it is static and stripped, 32-bit, or not "
                         "written in C, C++ or Rust",
                         pid);
    if (part == MALLOC_TRACE_FREE_ONLY)
        return probe_function(probes, pid, 0, points[0]);
    struct error *err = NULL;
    for (uint32_t i = 1; i < COUNT_OF(functions) && !err; i++) {
        bool is_alias = points[i].path == points[i - 1].path && points[i].offset == points[i - 1].offset;
        if (points[i].path && !is_alias)
            err = probe_function(probes, pid, i, points[i]);
    }
    return err;
}

static void record_stack(struct malloc_trace *calls, struct alloc_call *call, const struct perf_record *record) {
    if (record->time - calls->spaces_read_at > SPACE_LIFETIME) {
        perf_tasks_reset(calls->tasks);
        calls->spaces_read_at = record->time;
    }
    struct stack stack = pool_stack(calls->pool, perf_tasks_stack(calls->tasks, record, &call->truncated));
    size_t own = 1; /* the probed function, and what was inlined at its start */
    while (own < stack.depth && pool_frame(calls->pool, stack.frames[own - 1])->flags & FRAME_INLINED)
        own++;
    own = MIN(own, stack.depth - 1);
    call->stack = pool_add_stack(calls->pool, stack.frames + own, stack.depth - own);
}

/* Returns whether what the call will give is heap. */
static bool release_arguments(struct alloc_table *ledger, pid_t pid, const struct alloc_call *call) {
    const uint64_t *arguments = call->arguments;
    switch (call->function->effect) {
    case FREES:
    case RESIZES:
        alloc_table_release(ledger, pid, arguments[0]);
        return true;
    case UNMAPS:
    case REMAPS:
        return alloc_table_release_range(ledger, pid, arguments[0], alloc_table_round_to_pages(arguments[1]));
    case MAPS:
        if (arguments[3] & MAP_FIXED)
            alloc_table_release_range(ledger, pid, arguments[0], alloc_table_round_to_pages(arguments[1]));
        return arguments[3] & MAP_ANONYMOUS && (int)arguments[2] != PROT_NONE;
    default:
        return true;
    }
}

static void on_entry(struct malloc_trace *calls, struct alloc_call *open, struct alloc_call call,
                     const struct perf_record *record) {
    if (open->function && call.stack_pointer <= open->stack_pointer)
        return;
    calls->seen++;
    if (release_arguments(calls->table, record->pid, &call) && record->stack.length)
        record_stack(calls, &call, record);
    *open = returns_memory(call.function) ? call : (struct alloc_call){0};
}

/* posix_memalign's result can be read only where it is put on the stack, as it mostly is. */
static uint64_t result_of(const struct alloc_call *call, const struct unwind_state *thread) {
    uint64_t result = thread->registers[0];
    if (call->function->effect == ALLOCATES_VIA_POINTER)
        return (int)result == 0 && unwind_read(thread, call->arguments[0], &result) ? result : 0;
    return result == UINT64_MAX ? 0 : result; /* MAP_FAILED */
}

static void on_return(struct malloc_trace *calls, struct alloc_call *open, pid_t pid,
                      const struct unwind_state *thread) {
    if (!open->function || thread->registers[thread->arch->stack_pointer] < open->stack_pointer)
        return;
    const struct alloc_function *function = open->function;
    uint64_t address = result_of(open, thread);
    uint64_t size = open->arguments[function->size_argument] *
                    (function->count_argument == NONE ? 1 : open->arguments[function->count_argument]);
    struct sampled_allocation allocation = {pid,
                                            address,
                                            size,
                                            fmin(1, (double)size / UPROBE_PERIOD),
                                            pool_stack(calls->pool, open->stack),
                                            open->truncated};
    if (is_mapping(function)) {
        allocation.size = alloc_table_round_to_pages(size);
        allocation.probability = 1;
    }
    if (address && open->stack)
        alloc_table_add(calls->table, allocation);
    else if (address) /* in case the release of what was there has been lost */
        alloc_table_release_range(calls->table, pid, address, allocation.size);
    open->function = NULL;
}

void malloc_trace_on_hit(void *context, uint32_t tag, const struct perf_record *record) {
    struct malloc_trace *calls = context;
    struct unwind_state thread;
    if (!record) {
        calls->gaps++;
        calls->open_calls.count = 0;
    }
    if (!record || !perf_record_thread(record, &thread))
        return;
    struct alloc_call *open = vec_at(&calls->open_calls, interner_add(calls->threads, KEY_OF(record->tid)));
    if (tag & RETURN_TAG) {
        on_return(calls, open, record->pid, &thread);
        return;
    }
    struct alloc_call call = {.function = &functions[tag],
                              .stack_pointer = thread.registers[thread.arch->stack_pointer]};
    for (size_t i = 0; i < CPU_ARCH_ARGUMENTS; i++)
        call.arguments[i] = thread.registers[thread.arch->arguments[i]];
    on_entry(calls, open, call, record);
}

uint64_t malloc_trace_call_count(const struct malloc_trace *calls) {
    return calls->seen;
}

uint64_t malloc_trace_gap_count(const struct malloc_trace *calls) {
    return calls->gaps;
}
