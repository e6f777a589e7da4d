/* The GNU functions that triage uses and macOS lacks. There, the build puts this before every source. */
#pragma once

/* Its `union wait` would take the name of our `struct wait`. */
#define wait darwin_wait
#include <sys/wait.h>
#undef wait

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern char **environ;

/* libiberty has it. */
int strverscmp(const char *left, const char *right);

static inline int versionsort(const struct dirent **left, const struct dirent **right) {
    return strverscmp((*left)->d_name, (*right)->d_name);
}

static inline int scandirat(int parent, const char *name, struct dirent ***entries,
                            int (*wanted)(const struct dirent *),
                            int (*compare)(const struct dirent **, const struct dirent **)) {
    char path[PATH_MAX];
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return -1;
    int found = fcntl(folder, F_GETPATH, path);
    close(folder);
    return found < 0 ? -1 : scandir(path, entries, wanted, compare);
}

static inline void *memrchr(const void *data, int byte, size_t length) {
    for (const unsigned char *bytes = data; length--;)
        if (bytes[length] == (unsigned char)byte)
            return (void *)(bytes + length);
    return NULL;
}

/* Its qsort_r takes the context first. */
struct darwin_order {
    int (*compare)(const void *, const void *, void *);
    void *context;
};

static inline int darwin_compare(void *context, const void *left, const void *right) {
    const struct darwin_order *order = context;
    return order->compare(left, right, order->context);
}

#define qsort_r(items, count, size, compare, context) \
    qsort_r(items, count, size, &(struct darwin_order){compare, context}, darwin_compare)

/* Only for writing. */
typedef struct {
    ssize_t (*write)(void *, const char *, size_t);
} cookie_io_functions_t;

struct darwin_cookie {
    void *cookie;
    cookie_io_functions_t functions;
};

static inline int darwin_write(void *context, const char *data, int length) {
    const struct darwin_cookie *held = context;
    ssize_t written = held->functions.write(held->cookie, data, (size_t)length);
    return written || !length ? (int)written : -1;
}

static inline int darwin_close(void *context) {
    free(context);
    return 0;
}

static inline FILE *fopencookie(void *cookie, const char *mode, cookie_io_functions_t functions) {
    (void)mode;
    struct darwin_cookie *held = malloc(sizeof *held);
    if (!held)
        return NULL;
    *held = (struct darwin_cookie){cookie, functions};
    return funopen(held, NULL, darwin_write, NULL, darwin_close);
}
