#include "formats/nettrace_stacks.h"

#include "model/rewrite.h"

/* The base library's methods in which a thread leaves managed code, by how their names start. Inlining changes which of
 * them is the leaf, so the few frames above it count too. */
static const struct {
    const char *start;
    enum nettrace_doing doing;
    bool only_as_leaf;
} telling_methods[] = {
    {"System.Threading.Monitor.Enter", DOING_LOCK, false},
    {"System.Threading.Monitor.ReliableEnter", DOING_LOCK, false},
    {"System.Threading.Monitor.TryEnter", DOING_LOCK, false},
    {"System.Threading.Lock.TryEnterSlow", DOING_LOCK, false},
    {"System.Threading.ReaderWriterLockSlim.WaitOnEvent", DOING_LOCK, false},
    {"System.Threading.ReaderWriterLockSlim.TryEnter", DOING_LOCK, false},
    {"System.Threading.Monitor.Wait", DOING_CONDITION, false},
    {"System.Threading.Monitor.ObjWait", DOING_CONDITION, false},
    {"System.Threading.WaitHandle.Wait", DOING_CONDITION, false},
    {"System.Threading.WaitSubsystem", DOING_CONDITION, false},
    {"System.Threading.ManualResetEventSlim.Wait", DOING_CONDITION, false},
    {"System.Threading.SemaphoreSlim.Wait", DOING_CONDITION, true},
    {"System.Threading.LowLevelLifoSemaphore.Wait", DOING_CONDITION, false},
    {"System.Threading.LowLevelMonitor.Wait", DOING_CONDITION, false},
    {"System.Threading.Thread.Join", DOING_CONDITION, false},
    {"System.Threading.Tasks.Task.InternalWait", DOING_CONDITION, true},
    {"System.Threading.Tasks.Task.SpinThenBlockingWait", DOING_CONDITION, false},
    {"System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart", DOING_CONDITION, true},
    {"System.Threading.PortableThreadPool+IOCompletionPoller.Poll", DOING_NETWORK, true},
    {"System.Threading.Thread.Sleep", DOING_SLEEP, false},
    {"System.Net.Sockets.SocketAsyncEngine.EventLoop", DOING_NETWORK, true},
    {"Interop+Sys.WaitForSocketEvents", DOING_NETWORK, false},
    {"Interop+Sys.Poll", DOING_NETWORK, false},
    {"Interop+Sys.Accept", DOING_NETWORK, false},
    {"Interop+Sys.GetHostEntryForName", DOING_NETWORK, false},
    {"Interop+Winsock.recv", DOING_NETWORK, false},
    {"Interop+Winsock.accept", DOING_NETWORK, false},
    {"Interop+Kernel32.GetQueuedCompletionStatus", DOING_CONDITION, false},
    {"Interop+Sys.FSync", DOING_DISK, false},
    {"Interop+Kernel32.FlushFileBuffers", DOING_DISK, false},
    {"Interop+Sys.Read", DOING_OTHER, false},
    {"Interop+Kernel32.ReadConsole", DOING_OTHER, false},
    {"System.ConsolePal", DOING_OTHER, true},
    {"System.IO.FileSystemWatcher+RunningInstance.TryReadEvent", DOING_OTHER, false},
    {"System.GC.RunFinalizers", DOING_OTHER, true},
    {"System.Threading.Thread.PollGC", DOING_WORK, true},
    {"System.IO.Compression.", DOING_WORK, true},
    {"System.Security.Cryptography.", DOING_WORK, true},
    {"System.Buffer.", DOING_WORK, true},
    {"Interop+ZLib.", DOING_WORK, true},
    {"Interop+Brotli.", DOING_WORK, true},
    {"Interop+Crypto.", DOING_WORK, true},
    {"Interop+BCrypt.", DOING_WORK, true},
};

enum { FRAMES_LOOKED_AT = 4, MANY_STOPS = 4 };

static const char *const wait_frames[DOING_COUNT] = {
    [DOING_LOCK] = "[lock]",       [DOING_CONDITION] = "[condition]", [DOING_SLEEP] = "[sleep]",
    [DOING_NETWORK] = "[network]", [DOING_DISK] = "[disk]",           [DOING_OTHER] = "[other]",
};

struct call {
    struct bytes name; /* empty where no method holds the address */
    uint64_t address;
    bool machine;
    frame_id native; /* set where the kernel sampled code that is not managed */
};

struct known_stack {
    bool is_known, contended, parked;
    enum nettrace_doing doing;
    stack_id plain, waiting[DOING_COUNT - DOING_LOCK];
};

struct nettrace_stacks {
    const struct nettrace *process;
    struct pool *pool;
    struct known_stack *known;
    uint8_t *stops; /* by method: at how many addresses its threads were stopped, up to MANY_STOPS */
    VEC(struct call) calls;
    frame_list frames;
    bool lack_names;
};

static uint64_t leaf_of(const struct nettrace *process, uint32_t stack) {
    struct bytes key = interner_key(process->stacks, stack);
    return key.length ? *(const uint64_t *)(const void *)key.data : 0;
}

static uint8_t *stops_of(const struct nettrace_stacks *stacks, uint32_t stack) {
    const range_list *methods = &stacks->process->methods;
    const struct range *method = ranges_find(methods, leaf_of(stacks->process, stack));
    return method ? &stacks->stops[method - methods->items] : NULL;
}

static void note_sum(struct nettrace_stacks *stacks, struct interner *leaves, struct nettrace_key key) {
    stacks->known[key.stack].contended |= key.topic == TOPIC_CONTENTION && key.stack;
    if (key.topic != TOPIC_SAMPLES || key.detail == STAY_MANAGED)
        return;
    stacks->known[key.stack].parked |= key.detail == STAY_PARKED;
    uint64_t leaf = leaf_of(stacks->process, key.stack);
    uint32_t known = interner_count(leaves);
    uint8_t *stops = interner_add(leaves, KEY_OF(leaf)) == known ? stops_of(stacks, key.stack) : NULL;
    if (stops && *stops < MANY_STOPS)
        ++*stops;
}

struct nettrace_stacks *nettrace_stacks_new(struct nettrace *process, struct pool *pool) {
    struct nettrace_stacks *stacks = xmalloc(sizeof *stacks);
    *stacks = (struct nettrace_stacks){
        .process = process, .pool = pool, .known = xcalloc(interner_count(process->stacks), sizeof *stacks->known)};
    stacks->stops = xcalloc(process->methods.count, 1);
    ranges_sort(&process->methods);
    AUTO(interner) leaves = interner_new();
    vec_each(trace, &process->traces)
        vec_each(sum, &trace->sums)
            note_sum(stacks, leaves, sum->key);
    return stacks;
}

void nettrace_stacks_free(struct nettrace_stacks *stacks) {
    vec_free(&stacks->calls);
    vec_free(&stacks->frames);
    free(stacks->known);
    free(stacks->stops);
    free(stacks);
}

static bool find_method(const struct nettrace *process, uint64_t address, struct call *call) {
    const struct range *method = ranges_find(&process->methods, address);
    if (method) {
        call->name = interner_key(process->texts, (uint32_t)(method->value / 2));
        call->machine = method->value % 2;
    }
    return method;
}

/* After a whole rundown, an address with no method is one of the runtime's stubs, which says nothing. */
static void find_calls(struct nettrace_stacks *stacks, uint32_t stack) {
    const struct nettrace *process = stacks->process;
    struct bytes key = interner_key(process->stacks, stack);
    stacks->calls.count = 0;
    for (size_t i = 0; i < key.length / sizeof(uint64_t); i++) {
        struct call call = {.name = bytes_of("")};
        memcpy(&call.address, key.data + i * sizeof(uint64_t), sizeof call.address);
        /* A return address may be just past its method's end. */
        bool method = find_method(process, call.address - (i > 0), &call);
        if (method || !process->has_rundown)
            vec_push(&stacks->calls, call);
        stacks->lack_names |= !method && !process->has_rundown;
    }
}

static bool is_base_library(struct bytes name) {
    return bytes_starts_with(name, "System.") || bytes_starts_with(name, "Interop+") ||
           bytes_starts_with(name, "dynamicClass.IL_STUB") || bytes_starts_with(name, "ILStubClass.");
}

/* A lock is made of other waits, so it counts wherever it stands among them. */
static enum nettrace_doing find_doing(const struct nettrace_stacks *stacks) {
    enum nettrace_doing doing = DOING_UNKNOWN;
    size_t leaf = 0;
    for (size_t i = 0; i < MIN(stacks->calls.count, FRAMES_LOOKED_AT); i++) {
        struct bytes name = stacks->calls.items[i].name;
        if (!is_base_library(name))
            break;
        leaf += i == leaf && bytes_contains(name, "IL_STUB");
        for (size_t row = 0; row < COUNT_OF(telling_methods); row++)
            if ((!doing || telling_methods[row].doing == DOING_LOCK) &&
                (i == leaf || !telling_methods[row].only_as_leaf) &&
                bytes_starts_with(name, telling_methods[row].start))
                doing = telling_methods[row].doing;
    }
    return doing;
}

static bool is_task_plumbing(struct bytes name) {
    return bytes_starts_with(name, "System.Runtime.CompilerServices.") || bytes_starts_with(name, "System.Threading.");
}

static bool resumes(struct bytes name) {
    return bytes_ends_with(name, ".Task.RunContinuations") || bytes_ends_with(name, ".SignalCompletion");
}

/* The position of the next call that is worth a frame. An async method is on the stack twice, as the stub that starts
 * its state machine and as that machine. And one that ends resumes its caller on top of itself, though it has no part
 * in what that does next. */
static size_t next_call(const struct nettrace_stacks *stacks, size_t at, size_t *plumbing_end) {
    const struct call *calls = stacks->calls.items;
    size_t count = stacks->calls.count;
    if (*plumbing_end <= at)
        for (*plumbing_end = at + 1;
             *plumbing_end < count && !calls[*plumbing_end].machine && is_task_plumbing(calls[*plumbing_end].name);)
            ++*plumbing_end;
    size_t end = *plumbing_end;
    if (end == count)
        return at + 1;
    bool stub = calls[at].machine && !calls[end].machine && bytes_equal(calls[at].name, calls[end].name);
    return stub || (calls[end].machine && resumes(calls[at].name)) ? end + 1 : at + 1;
}

/* The framework may have left the stack by a tail call, so that a middleware seems to call the endpoint. */
static bool calls_endpoints(struct bytes name) {
    return bytes_starts_with(name, "Microsoft.AspNetCore.") || bytes_ends_with(name, ".Invoke") ||
           bytes_ends_with(name, ".InvokeAsync") || bytes_contains(name, ".Main.lambda") ||
           bytes_contains(name, ".Configure.lambda");
}

/* ASP.NET Core calls each endpoint from a method that it generates, and a small endpoint is compiled into that. Where
 * none of the program's methods is below it, that method stands for the endpoint, or a middleware would be blamed. */
static void name_inlined_endpoint(struct nettrace_stacks *stacks) {
    struct call *calls = stacks->calls.items;
    size_t at = 0;
    while (at < stacks->calls.count &&
           (calls[at].native || is_base_library(calls[at].name) || bytes_starts_with(calls[at].name, "Microsoft.")))
        at++;
    if (at + 1 >= stacks->calls.count || !calls_endpoints(calls[at + 1].name) ||
        !bytes_consume(&calls[at].name, "dynamicClass.lambda_"))
        return;
    AUTO_FREE char *name = xasprintf("InlinedEndpoint.%.*s", BYTES_ARG(calls[at].name));
    calls[at].name = bytes_of(pool_function(stacks->pool, pool_add_function(stacks->pool, bytes_of(name))));
}

static stack_id stack_of_calls(struct nettrace_stacks *stacks) {
    name_inlined_endpoint(stacks);
    stacks->frames.count = 0;
    for (size_t at = 0, plumbing_end = 0; at < stacks->calls.count; at = next_call(stacks, at, &plumbing_end)) {
        const struct call *call = &stacks->calls.items[at];
        struct frame frame = {.function = pool_add_function(stacks->pool, call->name)};
        vec_push(&stacks->frames, call->native     ? call->native
                                  : frame.function ? pool_add_frame(stacks->pool, frame)
                                                   : pool_add_unnamed_frame(stacks->pool, call->address, 0));
    }
    return pool_add_stack(stacks->pool, stacks->frames.items, stacks->frames.count);
}

static const struct known_stack *resolve(struct nettrace_stacks *stacks, uint32_t stack) {
    struct known_stack *known = &stacks->known[stack];
    if (known->is_known)
        return known;
    find_calls(stacks, stack);
    known->plain = stack_of_calls(stacks);
    known->is_known = true;
    known->doing = find_doing(stacks);
    /* Before .NET 10 a wait for a monitor may have no frame of its own. */
    known->doing = !known->doing && known->contended ? DOING_LOCK : known->doing;
    return known;
}

enum nettrace_doing nettrace_stacks_doing(struct nettrace_stacks *stacks, uint32_t stack) {
    return resolve(stacks, stack)->doing;
}

/* A call of native code always returns to the same address. A method that is stopped at many was running. */
enum nettrace_stay nettrace_stacks_stay(struct nettrace_stacks *stacks, struct nettrace_key sample) {
    const struct known_stack *known = resolve(stacks, sample.stack);
    if (nettrace_stacks_is_wait(known->doing))
        return STAY_COUNT;
    if (known->doing == DOING_WORK || sample.detail == STAY_MANAGED)
        return STAY_MANAGED;
    const uint8_t *stops = stops_of(stacks, sample.stack);
    return known->parked ? STAY_PARKED : stops && *stops == MANY_STOPS ? STAY_BRIEF : sample.detail;
}

stack_id nettrace_stacks_named(struct nettrace_stacks *stacks, uint32_t stack, enum nettrace_doing doing) {
    stack_id plain = resolve(stacks, stack)->plain;
    if (!nettrace_stacks_is_wait(doing))
        return plain;
    stack_id *waiting = &stacks->known[stack].waiting[doing - DOING_LOCK];
    if (*waiting)
        return *waiting;
    struct stack frames = pool_stack(stacks->pool, plain);
    struct frame leaf = {.function = pool_add_function(stacks->pool, bytes_of(wait_frames[doing]))};
    stacks->frames.count = 0;
    vec_push(&stacks->frames, pool_add_frame(stacks->pool, leaf));
    for (size_t i = 0; i < frames.depth; i++)
        vec_push(&stacks->frames, frames.frames[i]);
    return *waiting = pool_add_stack(stacks->pool, stacks->frames.items, stacks->frames.count);
}

static bool find_mapped(struct pool *pool, const struct frame *frame, struct call *call) {
    struct bytes mapped = bytes_of(pool_function(pool, frame->function));
    AUTO_BUFFER name = {0};
    if (strcmp(pool_string(pool, pool_mapping(pool, frame->mapping)->file), "anon") != 0 ||
        !nettrace_name_add_mapped(&name, mapped))
        return false;
    call->name = bytes_of(pool_function(pool, pool_add_function(pool, buffer_bytes(&name))));
    call->machine = bytes_contains(mapped, "::MoveNext(") && !bytes_ends_with(call->name, ".MoveNext");
    return true;
}

stack_id nettrace_stacks_from_native(struct nettrace_stacks *stacks, stack_id native) {
    struct stack stack = pool_stack(stacks->pool, native);
    stacks->calls.count = 0;
    for (size_t i = 0; i < stack.depth; i++) {
        const struct frame *frame = pool_frame(stacks->pool, stack.frames[i]);
        struct call call = {.name = bytes_of("")};
        if (!(frame->flags & FRAME_UNNAMED ? find_method(stacks->process, frame->address, &call)
                                           : find_mapped(stacks->pool, frame, &call)))
            call.native = stack.frames[i];
        vec_push(&stacks->calls, call);
    }
    return stack_of_calls(stacks);
}

bool nettrace_stacks_lack_names(const struct nettrace_stacks *stacks) {
    return stacks->lack_names;
}
