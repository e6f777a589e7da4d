/* The functions that the program would call without this library: the C library's, or another allocator's. */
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

/* The slow path of real_allocator_is_ready. */
bool real_allocator_find(void);

/* False only while dlsym is looking them up. dlsym copes with a failed allocation. */
static inline bool real_allocator_is_ready(void) {
    return __builtin_expect(real_allocator.found, true) || real_allocator_find();
}

/* Whether that code is in the library that has the real malloc. */
bool real_allocator_contains(const void *code);
