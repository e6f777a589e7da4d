#include "sources/native/heap_calls.h"

#include <math.h>
#include <sys/mman.h>

/* No records tell of new mappings, so they are read again this often. */
#define SPACE_LIFETIME SECOND

enum { NONE = UPROBE_NO_ARGUMENT, RETURNED = 1 << 8 };
enum effect { GIVES, GIVES_BY_POINTER, RESIZES, FREES, MAPS, REMAPS, UNMAPS };

/* Those that release come first, so that no block is seen to come and not to go. `new` calls one of these.
 * It is not probed itself, since an exception can't pass a return probe. */
static const struct function {
    const char *name;
    enum effect effect;
    int size, times; /* arguments */
} functions[] = {
    {"free", FREES, NONE, NONE},  {"munmap", UNMAPS, 1, NONE},       {"realloc", RESIZES, 1, NONE},
    {"mremap", REMAPS, 2, NONE},  {"malloc", GIVES, 0, NONE},        {"calloc", GIVES, 1, 0},
    {"memalign", GIVES, 1, NONE}, {"aligned_alloc", GIVES, 1, NONE}, {"posix_memalign", GIVES_BY_POINTER, 2, NONE},
    {"mmap", MAPS, 1, NONE},
};

/* A thread's outermost call. What the allocator calls in turn, such as mmap, is its own affair. */
struct call {
    const struct function *function; /* NULL: there is none */
    uint64_t stack_pointer, arguments[PROCESSOR_ARGUMENTS];
    stack_id stack; /* 0: it was not sampled */
    bool cut;
};

struct heap_calls {
    struct pool *pool;
    struct ledger *ledger;
    struct perf_tasks *tasks;
    int64_t spaces_read;
    struct interner *threads;
    VEC(struct call) open; /* by thread */
    uint64_t seen, gaps;
};

struct heap_calls *heap_calls_new(struct native *native, struct ledger *ledger) {
    struct heap_calls *calls = xmalloc(sizeof *calls);
    *calls = (struct heap_calls){
        .pool = native_pool(native), .ledger = ledger, .tasks = native_new_tasks(native), .threads = interner_new()};
    return calls;
}

void heap_calls_free(struct heap_calls *calls) {
    perf_tasks_free(calls->tasks);
    interner_free(calls->threads);
    vec_free(&calls->open);
    free(calls);
}

static bool returns_memory(const struct function *function) {
    return function->effect != FREES && function->effect != UNMAPS;
}

/* A mapping is always sampled, so that mremap can tell whether it is anonymous. */
static bool is_mapping(const struct function *function) {
    return function->effect == MAPS || function->effect == REMAPS;
}

static struct error *probe_function(struct uprobes *probes, pid_t pid, uint32_t index, struct entry_point at) {
    static const struct uprobe_size never = {NONE, NONE, 0}, always = {NONE, NONE, UPROBE_PERIOD};
    const struct function *function = &functions[index];
    if (!returns_memory(function))
        return uprobes_add(probes, (struct uprobe){pid, at, false, index, never});
    struct uprobe_size by_size = {function->size, function->times, 0};
    struct error *err = uprobes_add(probes, (struct uprobe){pid, at, true, index | RETURNED,
                                                            function->effect == GIVES_BY_POINTER ? always : never});
    return err ? err
               : uprobes_add(probes, (struct uprobe){pid, at, false, index, is_mapping(function) ? always : by_size});
}

struct error *heap_calls_probe(struct uprobes *probes, pid_t pid, enum heap_calls_part part) {
    AUTO(arena) arena = arena_new();
    const char *names[COUNT_OF(functions)];
    for (size_t i = 0; i < COUNT_OF(functions); i++)
        names[i] = functions[i].name;
    const struct entry_point *points = entry_points_find(arena, pid, names, COUNT_OF(names));
    if (!points[0].path)
        return error_new("process %d has no malloc and free to trace: it is static and stripped, 32-bit, or not "
                         "written in C, C++ or Rust",
                         pid);
    if (part == HEAP_CALLS_FREE)
        return probe_function(probes, pid, 0, points[0]);
    struct error *err = NULL;
    for (uint32_t i = 1; i < COUNT_OF(functions) && !err; i++) {
        bool is_alias = points[i].path == points[i - 1].path && points[i].offset == points[i - 1].offset;
        if (points[i].path && !is_alias)
            err = probe_function(probes, pid, i, points[i]);
    }
    return err;
}

static void take_stack(struct heap_calls *calls, struct call *call, const struct perf_record *record) {
    if (record->time - calls->spaces_read > SPACE_LIFETIME) {
        perf_tasks_forget(calls->tasks);
        calls->spaces_read = record->time;
    }
    struct stack stack = pool_stack(calls->pool, perf_tasks_stack(calls->tasks, record, &call->cut));
    size_t own = 1; /* the probed function, and what was inlined at its start */
    while (own < stack.depth && pool_frame(calls->pool, stack.frames[own - 1])->flags & FRAME_INLINED)
        own++;
    own = MIN(own, stack.depth - 1);
    call->stack = pool_add_stack(calls->pool, stack.frames + own, stack.depth - own);
}

/* Returns whether what the call will give is heap. */
static bool release(struct ledger *ledger, pid_t pid, const struct call *call) {
    const uint64_t *arguments = call->arguments;
    switch (call->function->effect) {
    case FREES:
    case RESIZES:
        ledger_release(ledger, pid, arguments[0]);
        return true;
    case UNMAPS:
    case REMAPS:
        return ledger_release_range(ledger, pid, arguments[0], ledger_whole_pages(arguments[1]));
    case MAPS:
        if (arguments[3] & MAP_FIXED)
            ledger_release_range(ledger, pid, arguments[0], ledger_whole_pages(arguments[1]));
        return arguments[3] & MAP_ANONYMOUS && (int)arguments[2] != PROT_NONE;
    default:
        return true;
    }
}

static void enter(struct heap_calls *calls, struct call *open, struct call call, const struct perf_record *record) {
    if (open->function && call.stack_pointer <= open->stack_pointer)
        return;
    calls->seen++;
    if (release(calls->ledger, record->pid, &call) && record->stack.length)
        take_stack(calls, &call, record);
    *open = returns_memory(call.function) ? call : (struct call){0};
}

/* posix_memalign's result can be read only where it is put on the stack, as it mostly is. */
static uint64_t result_of(const struct call *call, const struct unwind_state *thread) {
    uint64_t result = thread->registers[0];
    if (call->function->effect == GIVES_BY_POINTER)
        return (int)result == 0 && unwind_read(thread, call->arguments[0], &result) ? result : 0;
    return result == UINT64_MAX ? 0 : result; /* MAP_FAILED */
}

static void leave(struct heap_calls *calls, struct call *open, pid_t pid, const struct unwind_state *thread) {
    if (!open->function || thread->registers[thread->processor->stack_pointer] < open->stack_pointer)
        return;
    const struct function *function = open->function;
    uint64_t address = result_of(open, thread);
    uint64_t size = open->arguments[function->size] * (function->times == NONE ? 1 : open->arguments[function->times]);
    struct ledger_allocation allocation = {
        pid, address, size, fmin(1, (double)size / UPROBE_PERIOD), pool_stack(calls->pool, open->stack), open->cut};
    if (is_mapping(function)) {
        allocation.size = ledger_whole_pages(size);
        allocation.chance = 1;
    }
    if (address && open->stack)
        ledger_add(calls->ledger, allocation);
    else if (address) /* in case the release of what was there has been lost */
        ledger_release_range(calls->ledger, pid, address, allocation.size);
    open->function = NULL;
}

void heap_calls_take(void *context, uint32_t tag, const struct perf_record *record) {
    struct heap_calls *calls = context;
    struct unwind_state thread;
    if (!record) {
        calls->gaps++;
        calls->open.count = 0;
    }
    if (!record || !perf_record_thread(record, &thread))
        return;
    struct call *open = vec_at(&calls->open, interner_add(calls->threads, KEY_OF(record->tid)));
    if (tag & RETURNED) {
        leave(calls, open, record->pid, &thread);
        return;
    }
    struct call call = {.function = &functions[tag],
                        .stack_pointer = thread.registers[thread.processor->stack_pointer]};
    for (size_t i = 0; i < PROCESSOR_ARGUMENTS; i++)
        call.arguments[i] = thread.registers[thread.processor->arguments[i]];
    enter(calls, open, call, record);
}

uint64_t heap_calls_seen(const struct heap_calls *calls) {
    return calls->seen;
}

uint64_t heap_calls_gaps(const struct heap_calls *calls) {
    return calls->gaps;
}
