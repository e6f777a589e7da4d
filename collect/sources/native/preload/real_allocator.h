/* The functions that the command would have called without us: the C library's, or those of another allocator. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define EXPORTED __attribute__((visibility("default")))

struct real_allocator {
    bool found;
    void *(*malloc)(size_t);
    void (*free)(void *);
    void *(*calloc)(size_t, size_t);
    void *(*realloc)(void *, size_t);
    void *(*aligned_alloc)(size_t, size_t);
    void *(*memalign)(size_t, size_t);
    void *(*valloc)(size_t);
    int (*posix_memalign)(void **, size_t, size_t);
    void *(*mmap)(void *, size_t, int, int, int, off_t);
    void *(*mremap)(void *, size_t, size_t, int, ...);
    int (*munmap)(void *, size_t);
};

extern struct real_allocator real_allocator;

bool real_allocator_find(void);

/* False only for what dlsym itself allocates while they are looked up, which it can do without. */
static inline bool real_allocator_is_ready(void) {
    return __builtin_expect(real_allocator.found, true) || real_allocator_find();
}

/* Whether that code is in the library that has `next.malloc`. */
bool real_allocator_contains(const void *code);
