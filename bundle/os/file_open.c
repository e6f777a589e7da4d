#include "os/file_open.h"

#include <errno.h>
#include <fcntl.h>

static int (*fallback)(const char *path);

int file_open_readonly(const char *path, int flags) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | flags);
    if (descriptor < 0 && errno == EACCES && fallback && (descriptor = fallback(path)) < 0)
        errno = EACCES;
    return descriptor;
}

void file_open_set_fallback(int (*open_elsewhere)(const char *path)) {
    fallback = open_elsewhere;
}
