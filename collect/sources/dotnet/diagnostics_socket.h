/* Finds and connects to a .NET process's diagnostics socket, whatever its TMPDIR and its root are. The process is
 * not trusted: it must itself listen on the socket, its user must own the file, and no symlink is followed out of
 * its root. */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct diagnostics_socket {
    pid_t pid;
    int path_fd; /* the socket file, opened with O_PATH */
};

/* It does not connect. The error says why the process cannot be traced, and what would help. */
struct error *diagnostics_socket_find(pid_t pid, struct diagnostics_socket *diagnostics) MUST_USE;
void diagnostics_socket_release(struct diagnostics_socket *diagnostics);

/* Opens a non-blocking connection, and checks that the peer is the process itself. */
struct error *diagnostics_socket_connect(const struct diagnostics_socket *diagnostics, int *fd) MUST_USE;
