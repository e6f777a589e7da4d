/* The system calls that read, write and sync files, and the lookup of the file behind their fd. */
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "model/profile.h"

struct file_syscall {
    long number;
    const char *operation; /* "read", "write" or "sync" */
    bool files_only;       /* it does not work on a socket or a pipe */
};

/* Returns NULL for any other system call. Each of these takes the fd as its first argument. */
const struct file_syscall *file_syscall_find(long number);

/* Appends a tracepoint filter expression that matches only these calls. */
void file_syscall_filter(struct buffer *out);

enum fd_location { FD_ON_DISK, FD_NOT_ON_DISK, FD_CLOSED };

/* Looks up what an fd refers to now. For a file on a disk, it also sets `label` to a LABEL_FILE with the path. */
enum fd_location file_syscall_label(struct pool *pool, pid_t tid, uint64_t fd, struct label *label);
