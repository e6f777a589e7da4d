#include "os/file_open.h"

#include <errno.h>
#include <fcntl.h>

static int (*open_fallback)(const char *path);

int file_open_readonly(const char *path, int flags) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | flags);
    if (fd >= 0 || errno != EACCES || !open_fallback)
        return fd;
    fd = open_fallback(path);
    if (fd < 0)
        errno = EACCES;
    return fd;
}

void file_open_set_fallback(int (*fallback)(const char *path)) {
    open_fallback = fallback;
}
