/* A process that stays outside the sandbox and writes one file for it, whole or not at all. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"

struct writer_process {
    int content_fd; /* what is written here goes to the file */
    int commit_fd;
    pid_t pid;
};

/* A `stream`, such as a pipe or a device, is written in place. Any other path is replaced at the end. */
struct error *writer_process_start(struct writer_process *courier, const char *path, bool stream) MUST_USE;

/* Waits for it to end. Unless the content is `whole`, an older file stays as it was. */
struct error *writer_process_finish(struct writer_process *courier, bool whole) MUST_USE;
