#include "formats/goroutine/crashed_goroutine.h"

/* Consumes the next frame, and returns its function. */
static struct bytes next_function(struct bytes *calls) {
    struct bytes function = bytes_cut(calls, '\n');
    bytes_cut(calls, '\n');
    return function;
}

struct bytes crashed_goroutine_from_panic(struct bytes calls) {
    struct bytes origin = calls;
    while (calls.length) {
        struct bytes function = next_function(&calls);
        if (calls.length && (bytes_is(function, "panic") || bytes_is(function, "runtime.gopanic")))
            origin = calls;
    }
    return origin;
}

bool crashed_goroutine_was_executing(const struct parsed_goroutine *goroutine) {
    return bytes_starts_with(goroutine->status, "running") || bytes_starts_with(goroutine->status, "copystack") ||
           bytes_starts_with(goroutine->calls, "runtime.cgocall\n") ||
           bytes_starts_with(goroutine->calls, "runtime.systemstack_switch\n") ||
           bytes_contains(goroutine->calls, "\nruntime.cgocall\n");
}

int64_t crashed_goroutine_allocation(const struct parsed_goroutine *goroutine) {
    struct bytes calls = goroutine->calls;
    struct bytes all_arguments = goroutine->arguments;
    while (calls.length) {
        struct bytes function = next_function(&calls);
        struct bytes arguments = bytes_cut(&all_arguments, '\n');
        uint64_t size = 0;
        /* A value that may be stale ends in a question mark, and so does not parse. */
        if (bytes_is(function, "runtime.mallocgc") && bytes_consume(&arguments, "(") &&
            bytes_to_hex(bytes_cut(&arguments, ','), &size) && size <= INT64_MAX)
            return (int64_t)size;
    }
    return 0;
}

static bool is_runtime(struct bytes function) {
    return bytes_starts_with(function, "runtime.") || bytes_starts_with(function, "sync.") ||
           bytes_starts_with(function, "internal/");
}

static struct bytes first_outside_runtime(struct bytes calls) {
    while (calls.length) {
        struct bytes function = next_function(&calls);
        if (!is_runtime(function))
            return function;
    }
    return calls;
}

/* Waiting for a lock or to send is more informative than waiting for other goroutines, which main usually does. */
unsigned crashed_goroutine_rank_deadlock(const struct parsed_goroutine *goroutine) {
    if (!first_outside_runtime(goroutine->calls).length)
        return 0;
    if (bytes_contains(goroutine->calls, "Mutex).Lock\n") || bytes_contains(goroutine->calls, "Mutex).RLock\n"))
        return 4;
    if (bytes_starts_with(goroutine->status, "chan send") || bytes_contains(goroutine->status, "(nil chan)"))
        return 3;
    return bytes_contains(goroutine->calls, "sync.(*WaitGroup).Wait\n") ? 1 : 2;
}

struct bytes crashed_goroutine_test_name(const struct parsed_goroutine *goroutine) {
    struct bytes callee = bytes_of("");
    for (struct bytes calls = goroutine->calls; calls.length;) {
        struct bytes function = next_function(&calls);
        if (bytes_is(function, "testing.tRunner")) {
            struct bytes name = bytes_base_name(callee);
            return bytes_is(bytes_cut(&name, '.'), "testing") ? bytes_of("") : name;
        }
        callee = function;
    }
    return bytes_of("");
}

/* Whether any part of a name in `tests`, such as "TestCart/empty", is a part of `function`. */
static bool names_test(struct bytes function, struct bytes tests) {
    for (struct bytes test = bytes_word(&tests); test.length; test = bytes_word(&tests)) {
        while (test.length) {
            struct bytes part = bytes_cut(&test, '/');
            for (struct bytes rest = function; rest.length;)
                if (bytes_equal(bytes_cut(&rest, '.'), part))
                    return true;
        }
    }
    return false;
}

/* A test that is blocked inside package testing is only waiting for a subtest, or for its turn to run, so it
 * ranks low. */
unsigned crashed_goroutine_rank_test(const struct parsed_goroutine *goroutine, struct bytes tests) {
    if (!bytes_contains(goroutine->calls, "\ntesting.tRunner\n"))
        return 0;
    bool is_named = names_test(crashed_goroutine_test_name(goroutine), tests);
    bool waits_for_tests = bytes_starts_with(first_outside_runtime(goroutine->calls), "testing.");
    if (waits_for_tests)
        return is_named ? 1 : 0;
    return is_named ? 3 : 2;
}

bool crashed_goroutine_pins_os_thread(const struct parsed_goroutine *goroutine) {
    return bytes_starts_with(goroutine->status, "syscall") || bytes_contains(goroutine->status, "locked to thread");
}
