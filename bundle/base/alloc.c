#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "base/memory_limit.h"

void *alloc_check(void *memory) {
    if (!memory) {
        fputs("cprof: out of memory\n", stderr);
        abort();
    }
    return memory;
}

void *xmalloc(size_t size) {
    memory_limit_enforce(size);
    return alloc_check(malloc(MAX(size, 1)));
}

void *xcalloc(size_t count, size_t size) {
    memory_limit_enforce(count * size);
    return alloc_check(calloc(MAX(count, 1), MAX(size, 1)));
}

void *xreallocarray(void *old, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total))
        return alloc_check(NULL);
    memory_limit_enforce(total);
    return alloc_check(realloc(old, MAX(total, 1)));
}

void alloc_reuse_large_blocks(void) {
#ifdef __GLIBC__
    /* Setting one of these turns off glibc's adjustment of both. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
#endif
}

void alloc_trim(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

char *xstrdup(const char *text) {
    return alloc_check(strdup(text));
}

char *xvasprintf(const char *format, va_list arguments) {
    char *text = NULL;
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    return alloc_check(text);
}

char *xasprintf(const char *format, ...) {
    return FORMAT_VARARGS(format);
}
