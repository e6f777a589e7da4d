#include "base/memory_limit.h"

#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/limit.h"
#include "base/timestamp.h"

enum { BYTES_BETWEEN_LOOKS = 4 << 20, EXIT_PAST_LIMIT = 2 };

/* The most that was ever resident, which on Linux includes the program that ran in this process before us. */
static size_t peak(void) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
#ifdef __APPLE__
    return (size_t)usage.ru_maxrss;
#else
    return (size_t)usage.ru_maxrss << 10;
#endif
}

/* A sanitizer's runtime has this, and its own allocator. */
#ifdef __ELF__
size_t sanitizer_allocated(void) __asm__("__sanitizer_get_current_allocated_bytes") __attribute__((weak));
#endif

static size_t allocated(void) {
#ifdef __ELF__
    if (sanitizer_allocated)
        return sanitizer_allocated();
#endif
#if defined __GLIBC__ && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    struct mallinfo2 heap = mallinfo2();
    return heap.uordblks + heap.hblkhd;
#else
    return peak();
#endif
}

/* The allocator walks its free lists to answer. Where that is slow, an answer is kept for ten times what it took. */
static size_t recently_allocated(void) {
    static _Thread_local size_t answer;
    static _Thread_local int64_t asked, took;
    int64_t now = timestamp_now();
    if (took < MILLISECOND / 10 || now < asked || now - asked > 10 * took) {
        answer = allocated();
        asked = now;
        took = timestamp_now() - now;
    }
    return answer;
}

static bool fits(size_t more, size_t limit) {
    return more <= limit && (peak() <= limit - more || recently_allocated() <= limit - more);
}

struct error *memory_limit_check(size_t more) {
    return fits(more, limit_value(LIMIT_MEMORY)) ? NULL : limit_error(LIMIT_MEMORY, "it takes too much memory");
}

/* What is about to be allocated is not counted: a block that doubles is mostly untouched, and replaces the old. */
void memory_limit_enforce(size_t size) {
    static _Thread_local size_t since_look;
    if ((since_look += MIN(size, BYTES_BETWEEN_LOOKS)) < BYTES_BETWEEN_LOOKS)
        return;
    since_look = 0;
    size_t most = 2 * limit_value(LIMIT_MEMORY);
    if (size / 2 <= most && fits(0, most))
        return;
    fprintf(stderr, "cprof: %s\n", error_message(limit_error(LIMIT_MEMORY, "the input takes far too much memory")));
    _exit(EXIT_PAST_LIMIT);
}
