/* A .NET process's diagnostics socket, wherever its TMPDIR and its root are. The process is not trusted: the socket
 * has to be one that it listens on and that its user owns, and no link is followed out of its root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct diagnostics_socket {
    pid_t pid;
    int path_fd; /* as O_PATH */
};

/* Connects to nothing. The error says why the process can't be traced, and what would help. */
struct error *diagnostics_socket_find(pid_t pid, struct diagnostics_socket *diagnostics) MUST_USE;
void diagnostics_socket_release(struct diagnostics_socket *diagnostics);

/* A connection that does not block, with the process itself at its other end. */
struct error *diagnostics_socket_connect(const struct diagnostics_socket *diagnostics, int *connection) MUST_USE;
