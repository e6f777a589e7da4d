#include "base/memory_limit.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/limit.h"
#include "base/timestamp.h"

enum { BYTES_BETWEEN_CHECKS = 4 << 20, EXIT_OVER_LIMIT = 2 };

/* This is cheap, but only an upper bound. On Linux it even includes the program that ran before our exec. */
static size_t peak_rss(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return (size_t)usage.ru_maxrss;
#else
    return (size_t)usage.ru_maxrss << 10;
#endif
}

/* A sanitizer replaces malloc, and its runtime provides this function. */
#ifdef __ELF__
size_t sanitizer_allocated(void) __asm__("__sanitizer_get_current_allocated_bytes") __attribute__((weak));
#endif

static size_t heap_in_use(void) {
#ifdef __ELF__
    if (sanitizer_allocated)
        return sanitizer_allocated();
#endif
#if defined __GLIBC__ && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return peak_rss();
#endif
}

/* mallinfo2 walks the free lists, which can be slow. A slow result is cached for ten times as long as it took. */
static size_t cached_heap_in_use(void) {
    static _Thread_local size_t cached;
    static _Thread_local int64_t measured_at, cost;
    int64_t now = timestamp_now();
    bool is_cheap = cost < MILLISECOND / 10;
    bool is_stale = now < measured_at || now - measured_at > 10 * cost;
    if (is_cheap || is_stale) {
        cached = heap_in_use();
        measured_at = now;
        cost = timestamp_now() - now;
    }
    return cached;
}

static bool fits(size_t extra, size_t limit) {
    if (extra > limit)
        return false;
    return peak_rss() <= limit - extra || cached_heap_in_use() <= limit - extra;
}

struct error *memory_limit_check(size_t extra) {
    if (fits(extra, limit_value(LIMIT_MEMORY)))
        return NULL;
    return limit_error(LIMIT_MEMORY, "it takes too much memory");
}

/* `size` is not added to what is in use, because a block that doubles replaces the old one and is mostly untouched. */
void memory_limit_enforce(size_t size) {
    static _Thread_local size_t bytes_since_check;
    bytes_since_check += MIN(size, BYTES_BETWEEN_CHECKS);
    if (bytes_since_check < BYTES_BETWEEN_CHECKS)
        return;
    bytes_since_check = 0;
    size_t hard_limit = 2 * limit_value(LIMIT_MEMORY);
    if (size / 2 <= hard_limit && fits(0, hard_limit))
        return;
    fprintf(stderr, "cprof: %s\n", error_message(limit_error(LIMIT_MEMORY, "the input takes far too much memory")));
    _exit(EXIT_OVER_LIMIT);
}
