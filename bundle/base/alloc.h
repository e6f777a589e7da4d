/* Memory from the heap, and scope-bound lifetimes. Running out of memory aborts, here and nowhere else. */
#pragma once

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#define PRINTF_LIKE(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define MUST_USE __attribute__((warn_unused_result))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* `AUTO(arena) scratch = arena_new();` frees it on every way out of the block. NULL is fine. */
#define AUTO(type) __attribute__((cleanup(type##_cleanup))) struct type *
#define DEFINE_AUTO(type, destroy) \
    static inline void type##_cleanup(struct type **held) { \
        if (*held) \
            destroy(*held); \
    }

/* `AUTO_FREE char *name = xstrdup(...);` does the same for memory from malloc. */
#define AUTO_FREE __attribute__((cleanup(alloc_cleanup)))
static inline void alloc_cleanup(void *held) {
    free(*(void **)held);
}

/* Hands an AUTO variable's object on to a new owner. */
#define TAKE(variable) \
    __extension__({ \
        __typeof__(variable) taken_ = (variable); \
        (variable) = NULL; \
        taken_; \
    })

/* Returns `memory`, or aborts if it is NULL: for what libraries allocate. */
void *alloc_check(void *memory) __attribute__((returns_nonnull));

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0) __attribute__((returns_nonnull));

/* In a function whose last parameters are `format, ...`: the text that they make. The caller frees it. */
#define FORMAT_VARARGS(format) \
    __extension__({ \
        va_list arguments_; \
        va_start(arguments_, format); \
        char *formatted_ = xvasprintf(format, arguments_); \
        va_end(arguments_); \
        formatted_; \
    })
