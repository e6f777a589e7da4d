/* A child process that writes one output file on behalf of its sandboxed parent, atomically. The parent sends the
 * content through one pipe, and a byte through another to commit it. Without that byte the output is discarded. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct writer_process {
    int content_fd; /* what is written here goes to the file */
    int commit_fd;
    pid_t pid;
};

/* With `is_pipe`, the path is a pipe or a device, and is written directly. Otherwise it is replaced on commit. */
struct error *writer_process_start(struct writer_process *writer, const char *path, bool is_pipe) MUST_USE;

/* Waits for the process to end. Without `commit`, an existing file is left as it was. */
struct error *writer_process_finish(struct writer_process *writer, bool commit) MUST_USE;
