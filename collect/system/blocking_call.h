/* Makes system calls that may never return, such as statfs on a dead mount, or reading the command line of a process
 * that is stuck in a page fault. A child process makes them, because a thread that cannot be killed would keep the
 * collector from exiting. The caller waits for each with a short timeout. A stuck child is left behind, and its path
 * is not tried again until it has returned. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct stuck_child {
    pid_t child;
    char *path;
};

/* Zero it to start. */
struct blocking_call_runner {
    VEC(struct stuck_child) stuck;
};

/* Kills the children that are still stuck. */
void blocking_call_runner_release(struct blocking_call_runner *runner);

enum { BLOCKING_CALL_RESULT_BYTES = 2048 };

struct blocking_call {
    const char *path;
    enum { BLOCKING_CALL_PENDING, BLOCKING_CALL_DONE, BLOCKING_CALL_STUCK } outcome;
    size_t length;
    _Alignas(8) char result[BLOCKING_CALL_RESULT_BYTES];
};

/* Runs in the child, so it must not allocate. Returns the result's length, or 0 on failure. */
typedef size_t blocking_call_function(const char *path, char *result);

/* Reads the start of the file. */
blocking_call_function blocking_call_read_file;

/* Calls `function` on each path in turn, and waits for the results. A call counts as stuck after 0.1 s, or after 2 s
 * if the child is still runnable. After two have got stuck, the rest stay pending. */
void blocking_call_run_all(struct blocking_call_runner *runner, blocking_call_function *function,
                           struct blocking_call *calls, size_t count);
