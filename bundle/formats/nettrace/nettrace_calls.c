#include "formats/nettrace/nettrace_calls.h"

enum { MAX_FRAMES_CHECKED = 4 };

/* The base library's methods in which a thread leaves managed code, by how their names start. Inlining changes which of
 * them is the leaf, so the few frames above it count too. */
static const struct {
    const char *start;
    enum nettrace_activity doing;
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

/* A lock is made of other waits, so it counts wherever it stands among them. */
enum nettrace_activity nettrace_calls_activity(const struct nettrace_calls *all) {
    enum nettrace_activity doing = THREAD_ACTIVITY_UNKNOWN;
    size_t leaf = 0;
    for (size_t i = 0; i < MIN(all->list.count, MAX_FRAMES_CHECKED); i++) {
        struct bytes name = all->list.items[i].name;
        if (!is_base_library(name))
            break;
        leaf += i == leaf && bytes_contains(name, "IL_STUB");
        for (size_t row = 0; row < COUNT_OF(known_methods); row++)
            if ((!doing || known_methods[row].doing == THREAD_ACTIVITY_LOCK) &&
                (i == leaf || !known_methods[row].only_as_leaf) && bytes_starts_with(name, known_methods[row].start))
                doing = known_methods[row].doing;
    }
    return doing;
}

bool nettrace_calls_lookup(const struct nettrace_calls *all, uint64_t address, struct nettrace_call *call) {
    const struct address_range *method = address_ranges_find(&all->process->methods, address);
    if (method) {
        call->name = interner_key(all->process->texts, (uint32_t)(method->value / 2));
        call->is_state_machine = method->value % 2;
    }
    return method;
}

/* After a whole rundown, an address with no method is one of the runtime's stubs, which says nothing. */
static void resolve_addresses(struct nettrace_calls *all, uint32_t stack) {
    const struct nettrace *process = all->process;
    struct cursor addresses = cursor_over(interner_key(process->stacks, stack));
    all->list.count = 0;
    for (bool leaf = true; cursor_remaining(&addresses); leaf = false) {
        struct nettrace_call call = {.name = bytes_of("")};
        memcpy(&call.address, cursor_bytes(&addresses, sizeof call.address).data, sizeof call.address);
        /* A return address may be just past its method's end. */
        if (nettrace_calls_lookup(all, call.address - !leaf, &call) || !process->has_rundown)
            vec_push(&all->list, call);
    }
}

/* The framework may have left the stack by a tail call, so that a middleware seems to call the endpoint. */
static bool calls_endpoints(struct bytes name) {
    return bytes_starts_with(name, "Microsoft.AspNetCore.") || bytes_ends_with(name, ".Invoke") ||
           bytes_ends_with(name, ".InvokeAsync") || bytes_contains(name, ".Main.lambda") ||
           bytes_contains(name, ".Configure.lambda");
}

/* ASP.NET Core calls each endpoint from a method that it generates. */
static bool is_endpoint_caller(const struct nettrace_calls *all, size_t at) {
    return at + 1 < all->list.count && bytes_starts_with(all->list.items[at].name, "dynamicClass.lambda_method") &&
           calls_endpoints(all->list.items[at + 1].name);
}

static bool is_platform(struct bytes name) {
    return is_base_library(name) || bytes_starts_with(name, "Microsoft.");
}

/* Finds, for each such caller, one of the program's methods that any stack shows it calling. */
void nettrace_calls_init(struct nettrace_calls *all, const struct nettrace *process) {
    *all = (struct nettrace_calls){.process = process, .callers = interner_new()};
    for (uint32_t stack = 0; stack < interner_count(all->process->stacks); stack++) {
        resolve_addresses(all, stack);
        struct bytes below = {0};
        for (size_t at = 0; at < all->list.count; at++) {
            struct bytes name = all->list.items[at].name;
            struct bytes *callee = below.length && is_endpoint_caller(all, at)
                                       ? vec_at(&all->callees, interner_add(all->callers, name))
                                       : NULL;
            if (callee && (!callee->length || strcmp(below.data, callee->data) < 0))
                *callee = below;
            below = bytes_starts_with(name, "System.Runtime.CompilerServices.")     ? below
                    : is_platform(name) || bytes_starts_with(name, "dynamicClass.") ? (struct bytes){0}
                                                                                    : name;
        }
    }
}

/* A small endpoint is compiled into its generated caller. Where none of the program's methods is below that, it stands
 * for the endpoint, or a middleware would be blamed. */
static void name_inlined_endpoint(struct nettrace_calls *all) {
    size_t at = 0;
    while (at < all->list.count && (all->list.items[at].native || is_platform(all->list.items[at].name)))
        at++;
    if (!is_endpoint_caller(all, at))
        return;
    struct bytes *name = &all->list.items[at].name;
    uint32_t caller = interner_find(all->callers, *name);
    buffer_set_length(&all->name, 0);
    if (caller < all->callees.count)
        buffer_printf(&all->name, "%s.caller", all->callees.items[caller].data);
    else
        buffer_printf(&all->name, "InlinedEndpoint.%s", name->data + strlen("dynamicClass.lambda_"));
    *name = buffer_bytes(&all->name);
}

void nettrace_calls_load(struct nettrace_calls *all, uint32_t stack) {
    resolve_addresses(all, stack);
    vec_each(call, &all->list)
        all->has_missing_names |= !call->name.length && !all->process->has_rundown;
}

static bool is_task_machinery(struct bytes name) {
    return bytes_starts_with(name, "System.Runtime.CompilerServices.") || bytes_starts_with(name, "System.Threading.");
}

static bool resumes_continuation(struct bytes name) {
    return bytes_ends_with(name, ".Task.RunContinuations") || bytes_ends_with(name, ".SignalCompletion");
}

/* The position of the next call that is worth a frame. An async method is on the stack twice, as the stub that starts
 * its state machine and as that machine. And one that ends resumes its caller on top of itself, though it has no part
 * in what that does next. */
static size_t next_call(const struct nettrace_calls *all, size_t at, size_t *plumbing_end) {
    const struct nettrace_call *calls = all->list.items;
    size_t count = all->list.count;
    if (*plumbing_end <= at)
        for (*plumbing_end = at + 1; *plumbing_end < count && !calls[*plumbing_end].is_state_machine &&
                                     is_task_machinery(calls[*plumbing_end].name);)
            ++*plumbing_end;
    size_t end = *plumbing_end;
    if (end == count)
        return at + 1;
    bool stub =
        calls[at].is_state_machine && !calls[end].is_state_machine && bytes_equal(calls[at].name, calls[end].name);
    return stub || (calls[end].is_state_machine && resumes_continuation(calls[at].name)) ? end + 1 : at + 1;
}

void nettrace_calls_simplify(struct nettrace_calls *all) {
    name_inlined_endpoint(all);
    size_t kept = 0;
    for (size_t at = 0, plumbing_end = 0; at < all->list.count; at = next_call(all, at, &plumbing_end))
        all->list.items[kept++] = all->list.items[at];
    all->list.count = kept;
}

void nettrace_calls_free(struct nettrace_calls *all) {
    vec_free(&all->list);
    vec_free(&all->callees);
    interner_free(all->callers);
    buffer_free(&all->name);
}
