/* The system calls that read, write and sync files, and the files that they are made on. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "model/profile.h"

struct file_syscall {
    long number;
    const char *operation; /* "read", "write" or "sync" */
    bool files_only;       /* it can't be made on a socket or a pipe */
};

/* NULL for any other call. The descriptor is the first argument of each. */
const struct file_syscall *file_syscall_find(long number);

/* Appends a tracepoint filter that lets only these calls through. */
void file_syscall_filter(struct buffer *out);

enum fd_location { FD_ON_DISK, FD_NOT_ON_DISK, FD_CLOSED };

/* What a descriptor is by now. For a file on a disk, it sets `label` to its LABEL_FILE. */
enum fd_location file_syscall_label(struct pool *pool, pid_t tid, uint64_t descriptor, struct label *label);
