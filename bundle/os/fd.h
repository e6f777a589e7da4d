/* Helpers for file descriptors: complete writes, and closing at the end of a scope. */
#pragma once

#include <errno.h>
#include <unistd.h>

#include "base/bytes.h"

/* Retries after short writes and EINTR. Returns how many bytes were written; if that is not all, errno says why. */
static inline size_t fd_write(int fd, struct bytes bytes) {
    size_t written = 0;
    while (written < bytes.length) {
        ssize_t result = write(fd, bytes.data + written, bytes.length - written);
        if (result >= 0)
            written += (size_t)result;
        else if (errno != EINTR)
            break;
    }
    return written;
}

/* `AUTO_CLOSE int fd = open(...);` closes it when the variable goes out of scope, and preserves errno. It may be -1. */
#define AUTO_CLOSE __attribute__((cleanup(fd_cleanup)))
static inline void fd_cleanup(const int *variable) {
    int saved_errno = errno;
    if (*variable >= 0)
        close(*variable);
    errno = saved_errno;
}

/* Returns the variable's fd and sets it to -1, to move ownership out of an AUTO_CLOSE variable. */
static inline int fd_take(int *variable) {
    int fd = *variable;
    *variable = -1;
    return fd;
}
