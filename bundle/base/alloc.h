/* Heap allocation and scope-bound lifetimes. Running out of memory aborts, so callers never check for NULL. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include "base/base.h"

/* `AUTO(arena) scratch = arena_new();` frees the object when the variable goes out of scope. It may be NULL.
 * A type's header enables this with DEFINE_AUTO. */
#define AUTO(type) __attribute__((cleanup(type##_cleanup))) struct type *
#define DEFINE_AUTO(type, destroy) \
    static inline void type##_cleanup(struct type **variable) { \
        if (*variable) \
            destroy(*variable); \
    }

/* `AUTO_FREE char *name = xstrdup(...);` does the same for memory from malloc. It also works for a struct whose first
 * member is such a pointer, as a vec's or a buffer's is. */
#define AUTO_FREE __attribute__((cleanup(alloc_cleanup)))
static inline void alloc_cleanup(void *variable) {
    free(*(void **)variable);
}

/* Returns a pointer variable's value and sets it to NULL, to move ownership out of an AUTO variable. */
#define TAKE(variable) \
    __extension__({ \
        __typeof__(variable) taken_ = (variable); \
        (variable) = NULL; \
        taken_; \
    })

/* Returns `memory`, or aborts if it is NULL. Use it on what libraries allocate. */
void *alloc_check(void *memory) __attribute__((returns_nonnull));

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0) __attribute__((returns_nonnull));

/* Makes malloc keep freed blocks of some megabytes for reuse. Mapping each anew costs a page fault for every 4 KiB. */
void alloc_reuse_large_blocks(void);

/* Returns freed memory to the system. glibc otherwise keeps what a thread has freed, where only new threads use it. */
void alloc_trim(void);

/* In a function whose last parameters are `format, ...`, formats them into a string that the caller frees. */
#define FORMAT_VARARGS(format) \
    __extension__({ \
        va_list arguments_; \
        va_start(arguments_, format); \
        char *formatted_ = xvasprintf(format, arguments_); \
        va_end(arguments_); \
        formatted_; \
    })
