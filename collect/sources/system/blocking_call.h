/* System calls that may never return, such as statfs on a dead mount or reading the command line of a process that
 * is stuck in a page fault. A child process makes them, since a thread that can't be killed would keep us from
 * exiting. A child that is stuck is left there, and its path is not asked about again until it has come back. */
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
void blocking_call_runner_release(struct blocking_call_runner *prober);

enum { BLOCKING_CALL_RESULT_BYTES = 2048 };

struct blocking_call {
    const char *path;
    enum { BLOCKING_CALL_PENDING, BLOCKING_CALL_DONE, BLOCKING_CALL_STUCK } outcome;
    size_t length;
    _Alignas(8) char result[BLOCKING_CALL_RESULT_BYTES];
};

/* Runs in the child, so it must not allocate. Returns the answer's length, or 0 on failure. */
typedef size_t blocking_call_function(const char *path, char *answer);

/* The start of the file. */
blocking_call_function blocking_call_read_file;

/* Asks about each path in turn, until two have got stuck. */
void blocking_call_run_all(struct blocking_call_runner *prober, blocking_call_function *question,
                           struct blocking_call *probes, size_t count);
