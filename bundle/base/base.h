/* bundle/base: what every other folder builds on. It does no I/O and includes nothing else of ours.
 *
 *   Memory       alloc (the heap, and AUTO for scope-bound lifetimes), arena, memory_limit
 *   Errors       error
 *   Strings      bytes (a borrowed slice), buffer (an owned, growing one), ascii, text (UTF-8 and escaping)
 *   Binary input cursor
 *   Containers   vec, interner (also the hash map), pair_interner, string_list, address_ranges
 *   Quantities   timestamp, units
 *   Input limits limit (set with --max), fixed_limits
 *
 * This header holds the macros that they share. */
#pragma once

#include <stdint.h>

#define PRINTF_LIKE(format_index, first_index) __attribute__((format(printf, format_index, first_index)))
#define MUST_USE __attribute__((warn_unused_result))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate their arguments twice. */
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* -1, 0 or 1, for qsort comparators. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Arithmetic on untrusted values: overflow wraps around, as it does in pprof, instead of being undefined. */
static inline int64_t wrapping_add(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a + (uint64_t)b);
}

static inline int64_t wrapping_abs(int64_t value) {
    if (value >= 0)
        return value;
    return (int64_t)(0 - (uint64_t)value);
}
