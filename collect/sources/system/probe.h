/* System calls that may never return, such as statfs on a dead mount or reading the command line of a process that
 * is stuck in a page fault. A child process makes them, since a thread that can't be killed would keep us from
 * exiting. A child that is stuck is left there, and its path is not asked about again until it has come back. */
#pragma once

#include <sys/types.h>

#include "base/vec.h"

struct probe_stuck {
    pid_t child;
    char *path;
};

/* Zero it to start. */
struct prober {
    VEC(struct probe_stuck) stuck;
};

/* Kills the children that are still stuck. */
void probe_release(struct prober *prober);

enum { PROBE_ANSWER_SIZE = 2048 };

struct probe_call {
    const char *path;
    enum { PROBE_NOT_ASKED, PROBE_ANSWERED, PROBE_STUCK } outcome;
    size_t length;
    _Alignas(8) char answer[PROBE_ANSWER_SIZE];
};

/* Runs in the child, so it must not allocate. Returns the answer's length, or 0 on failure. */
typedef size_t probe_question(const char *path, char *answer);

/* The start of the file. */
probe_question probe_read_file;

/* Asks about each path in turn, until two have got stuck. */
void probe_all(struct prober *prober, probe_question *question, struct probe_call *probes, size_t count);
