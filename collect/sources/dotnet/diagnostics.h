/* A .NET process's diagnostics socket, wherever its TMPDIR and its root are. The process is not trusted: the socket
 * has to be one that it listens on and that its user owns, and no link is followed out of its root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct diagnostics {
    pid_t pid;
    int socket_file; /* as O_PATH */
};

/* Connects to nothing. The error says why the process can't be traced, and what would help. */
struct error *diagnostics_find(pid_t pid, struct diagnostics *diagnostics) MUST_USE;
void diagnostics_release(struct diagnostics *diagnostics);

/* A connection that does not block, with the process itself at its other end. */
struct error *diagnostics_connect(const struct diagnostics *diagnostics, int *connection) MUST_USE;
