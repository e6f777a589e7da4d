/* Writing to a file descriptor, and closing it with its scope. */
#pragma once

#include <errno.h>
#include <unistd.h>

#include "base/bytes.h"

/* Returns how many bytes were written. Where that is not all of them, errno says why. */
static inline size_t fd_write(int descriptor, struct bytes bytes) {
    size_t written = 0;
    while (written < bytes.length) {
        ssize_t step = write(descriptor, bytes.data + written, bytes.length - written);
        if (step < 0 && errno != EINTR)
            break;
        written += step > 0 ? (size_t)step : 0;
    }
    return written;
}

/* `AUTO_CLOSE int file = open(...);` closes it on every way out of the block. -1 is fine. */
#define AUTO_CLOSE __attribute__((cleanup(fd_cleanup)))
static inline void fd_cleanup(const int *held) {
    int reason = errno;
    if (*held >= 0)
        close(*held);
    errno = reason;
}

/* Hands an AUTO_CLOSE variable's descriptor on to a new owner. */
static inline int fd_take(int *held) {
    int taken = *held;
    *held = -1;
    return taken;
}
