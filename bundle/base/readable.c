#include "base/readable.h"

#include <errno.h>
#include <fcntl.h>

static int (*fallback)(const char *path);

int readable_open(const char *path, int flags) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | flags);
    if (descriptor < 0 && errno == EACCES && fallback && (descriptor = fallback(path)) < 0)
        errno = EACCES;
    return descriptor;
}

void readable_set_fallback(int (*open_elsewhere)(const char *path)) {
    fallback = open_elsewhere;
}
