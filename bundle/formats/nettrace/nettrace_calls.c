#include "formats/nettrace/nettrace_calls.h"

enum { MAX_FRAMES_CHECKED = 4 };

/* Prefixes of the base library's methods in which a thread leaves managed code. Inlining changes which of them is the
 * leaf, so most also count a few frames further up. */
static const struct {
    const char *prefix;
    enum nettrace_activity activity;
    bool only_as_leaf;
} known_methods[] = {
    {"System.Threading.Monitor.Enter", THREAD_ACTIVITY_LOCK, false},
    {"System.Threading.Monitor.ReliableEnter", THREAD_ACTIVITY_LOCK, false},
    {"System.Threading.Monitor.TryEnter", THREAD_ACTIVITY_LOCK, false},
    {"System.Threading.Lock.TryEnterSlow", THREAD_ACTIVITY_LOCK, false},
    {"System.Threading.ReaderWriterLockSlim.WaitOnEvent", THREAD_ACTIVITY_LOCK, false},
    {"System.Threading.ReaderWriterLockSlim.TryEnter", THREAD_ACTIVITY_LOCK, false},
    {"System.Threading.Monitor.Wait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.Monitor.ObjWait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.WaitHandle.Wait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.WaitSubsystem", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.ManualResetEventSlim.Wait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.SemaphoreSlim.Wait", THREAD_ACTIVITY_CONDITION, true},
    {"System.Threading.LowLevelLifoSemaphore.Wait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.LowLevelMonitor.Wait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.Thread.Join", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.Tasks.Task.InternalWait", THREAD_ACTIVITY_CONDITION, true},
    {"System.Threading.Tasks.Task.SpinThenBlockingWait", THREAD_ACTIVITY_CONDITION, false},
    {"System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart", THREAD_ACTIVITY_CONDITION, true},
    {"System.Threading.PortableThreadPool+IOCompletionPoller.Poll", THREAD_ACTIVITY_NETWORK, true},
    {"System.Threading.Thread.Sleep", THREAD_ACTIVITY_SLEEP, false},
    {"System.Net.Sockets.SocketAsyncEngine.EventLoop", THREAD_ACTIVITY_NETWORK, true},
    {"Interop+Sys.WaitForSocketEvents", THREAD_ACTIVITY_NETWORK, false},
    {"Interop+Sys.Poll", THREAD_ACTIVITY_NETWORK, false},
    {"Interop+Sys.Accept", THREAD_ACTIVITY_NETWORK, false},
    {"Interop+Sys.GetHostEntryForName", THREAD_ACTIVITY_NETWORK, false},
    {"Interop+Winsock.recv", THREAD_ACTIVITY_NETWORK, false},
    {"Interop+Winsock.accept", THREAD_ACTIVITY_NETWORK, false},
    {"Interop+Kernel32.GetQueuedCompletionStatus", THREAD_ACTIVITY_CONDITION, false},
    {"Interop+Sys.FSync", THREAD_ACTIVITY_DISK, false},
    {"Interop+Kernel32.FlushFileBuffers", THREAD_ACTIVITY_DISK, false},
    {"Interop+Sys.Read", THREAD_ACTIVITY_OTHER, false},
    {"Interop+Kernel32.ReadConsole", THREAD_ACTIVITY_OTHER, false},
    {"System.ConsolePal", THREAD_ACTIVITY_OTHER, true},
    {"System.IO.FileSystemWatcher+RunningInstance.TryReadEvent", THREAD_ACTIVITY_OTHER, false},
    {"System.GC.RunFinalizers", THREAD_ACTIVITY_OTHER, true},
    {"System.Threading.Thread.PollGC", THREAD_ACTIVITY_WORK, true},
    {"System.IO.Compression.", THREAD_ACTIVITY_WORK, true},
    {"System.Security.Cryptography.", THREAD_ACTIVITY_WORK, true},
    {"System.Buffer.", THREAD_ACTIVITY_WORK, true},
    {"Interop+ZLib.", THREAD_ACTIVITY_WORK, true},
    {"Interop+Brotli.", THREAD_ACTIVITY_WORK, true},
    {"Interop+Crypto.", THREAD_ACTIVITY_WORK, true},
    {"Interop+BCrypt.", THREAD_ACTIVITY_WORK, true},
};

static bool is_base_library(struct bytes name) {
    return bytes_starts_with(name, "System.") || bytes_starts_with(name, "Interop+") ||
           bytes_starts_with(name, "dynamicClass.IL_STUB") || bytes_starts_with(name, "ILStubClass.");
}

static enum nettrace_activity activity_of_method(struct bytes name, bool is_leaf) {
    for (size_t i = 0; i < COUNT_OF(known_methods); i++)
        if ((is_leaf || !known_methods[i].only_as_leaf) && bytes_starts_with(name, known_methods[i].prefix))
            return known_methods[i].activity;
    return THREAD_ACTIVITY_UNKNOWN;
}

/* The innermost known method decides, except that a lock always wins, because it is built from other waits. */
enum nettrace_activity nettrace_calls_activity(const struct nettrace_calls *calls) {
    enum nettrace_activity activity = THREAD_ACTIVITY_UNKNOWN;
    size_t leaf = 0;
    for (size_t i = 0; i < MIN(calls->list.count, MAX_FRAMES_CHECKED); i++) {
        struct bytes name = calls->list.items[i].name;
        if (!is_base_library(name))
            break;
        if (i == leaf && bytes_contains(name, "IL_STUB"))
            leaf++;
        enum nettrace_activity found = activity_of_method(name, i == leaf);
        if (activity == THREAD_ACTIVITY_UNKNOWN || found == THREAD_ACTIVITY_LOCK)
            activity = found;
    }
    return activity;
}

bool nettrace_calls_lookup(const struct nettrace_calls *calls, uint64_t address, struct nettrace_call *call) {
    const struct address_range *method = address_ranges_find(&calls->process->methods, address);
    if (method) {
        call->name = interner_key(calls->process->texts, (uint32_t)(method->value / 2));
        call->is_state_machine = method->value % 2;
    }
    return method;
}

/* After a complete rundown, an address with no method is one of the runtime's stubs, and is dropped. */
static void resolve_addresses(struct nettrace_calls *calls, uint32_t stack) {
    const struct nettrace *process = calls->process;
    struct bytes key = interner_key(process->stacks, stack);
    const uint64_t *addresses = (const void *)key.data;
    calls->list.count = 0;
    for (size_t i = 0; i < key.length / sizeof *addresses; i++) {
        struct nettrace_call call = {.name = bytes_of(""), .address = addresses[i]};
        /* A return address may be just past the end of its method. */
        uint64_t address = i == 0 ? call.address : call.address - 1;
        if (nettrace_calls_lookup(calls, address, &call) || !process->has_rundown)
            vec_push(&calls->list, call);
    }
}

/* The framework's own frame may be gone after a tail call, so that a middleware appears to call the endpoint. */
static bool calls_endpoints(struct bytes name) {
    return bytes_starts_with(name, "Microsoft.AspNetCore.") || bytes_ends_with(name, ".Invoke") ||
           bytes_ends_with(name, ".InvokeAsync") || bytes_contains(name, ".Main.lambda") ||
           bytes_contains(name, ".Configure.lambda");
}

/* ASP.NET Core calls each endpoint from a method that it generates. */
static bool is_endpoint_caller(const struct nettrace_calls *calls, size_t i) {
    return i + 1 < calls->list.count && bytes_starts_with(calls->list.items[i].name, "dynamicClass.lambda_method") &&
           calls_endpoints(calls->list.items[i + 1].name);
}

static bool is_platform(struct bytes name) {
    return is_base_library(name) || bytes_starts_with(name, "Microsoft.");
}

/* Records which of the program's methods the generated callers in the current stack call. If a caller has several, the
 * first in alphabetical order is kept. */
static void record_endpoint_callees(struct nettrace_calls *calls) {
    struct bytes below = {0};
    for (size_t i = 0; i < calls->list.count; i++) {
        struct bytes name = calls->list.items[i].name;
        if (below.length && is_endpoint_caller(calls, i)) {
            struct bytes *callee = vec_at(&calls->callees, interner_add(calls->callers, name));
            if (!callee->length || strcmp(below.data, callee->data) < 0)
                *callee = below;
        }
        if (bytes_starts_with(name, "System.Runtime.CompilerServices."))
            continue;
        bool is_app = !is_platform(name) && !bytes_starts_with(name, "dynamicClass.");
        below = is_app ? name : (struct bytes){0};
    }
}

void nettrace_calls_init(struct nettrace_calls *calls, const struct nettrace *process) {
    *calls = (struct nettrace_calls){.process = process, .callers = interner_new()};
    for (uint32_t stack = 0; stack < interner_count(process->stacks); stack++) {
        resolve_addresses(calls, stack);
        record_endpoint_callees(calls);
    }
}

/* A small endpoint is inlined into its generated caller. If none of the program's methods is below that caller, the
 * caller is renamed to stand for the endpoint. Otherwise a middleware would be blamed. */
static void name_inlined_endpoint(struct nettrace_calls *calls) {
    size_t i = 0;
    while (i < calls->list.count && (calls->list.items[i].native || is_platform(calls->list.items[i].name)))
        i++;
    if (!is_endpoint_caller(calls, i))
        return;
    struct bytes *name = &calls->list.items[i].name;
    uint32_t caller = interner_find(calls->callers, *name);
    buffer_set_length(&calls->name, 0);
    if (caller < calls->callees.count)
        buffer_printf(&calls->name, "%s.caller", calls->callees.items[caller].data);
    else
        buffer_printf(&calls->name, "InlinedEndpoint.%s", name->data + strlen("dynamicClass.lambda_"));
    *name = buffer_bytes(&calls->name);
}

void nettrace_calls_load(struct nettrace_calls *calls, uint32_t stack) {
    resolve_addresses(calls, stack);
    vec_each(call, &calls->list)
        if (!call->name.length && !calls->process->has_rundown)
            calls->has_missing_names = true;
}

static bool is_task_machinery(struct bytes name) {
    return bytes_starts_with(name, "System.Runtime.CompilerServices.") || bytes_starts_with(name, "System.Threading.");
}

static bool resumes_continuation(struct bytes name) {
    return bytes_ends_with(name, ".Task.RunContinuations") || bytes_ends_with(name, ".SignalCompletion");
}

/* Returns the index of the first call from `i` on that is not task machinery, or the depth of the stack. */
static size_t skip_task_machinery(const struct nettrace_calls *calls, size_t i) {
    while (i < calls->list.count && !calls->list.items[i].is_state_machine &&
           is_task_machinery(calls->list.items[i].name))
        i++;
    return i;
}

/* Whether `outer`, and the task machinery between it and `inner`, should be dropped. There are two cases. An async
 * method is on the stack twice: as its state machine, and as the stub that started it. And an async method that
 * finishes resumes its awaiter on top of its own frame, although it has no part in what the awaiter does next. */
static bool is_async_artifact(const struct nettrace_call *inner, const struct nettrace_call *outer) {
    if (outer->is_state_machine)
        return resumes_continuation(inner->name);
    return inner->is_state_machine && bytes_equal(inner->name, outer->name);
}

void nettrace_calls_simplify(struct nettrace_calls *calls) {
    name_inlined_endpoint(calls);
    struct nettrace_call *list = calls->list.items;
    size_t kept = 0;
    size_t outer = 0;
    for (size_t i = 0; i < calls->list.count; i++) {
        if (outer <= i)
            outer = skip_task_machinery(calls, i + 1);
        list[kept++] = list[i];
        if (outer < calls->list.count && is_async_artifact(&list[i], &list[outer]))
            i = outer;
    }
    calls->list.count = kept;
}

void nettrace_calls_free(struct nettrace_calls *calls) {
    vec_free(&calls->list);
    vec_free(&calls->callees);
    interner_free(calls->callers);
    buffer_free(&calls->name);
}
