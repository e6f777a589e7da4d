/* Comparators that sort plain values in ascending order, for vec_sort and qsort. */
#pragma once

#include <string.h>

#include "base/vec.h"

static inline int compare_doubles(const void *left, const void *right) {
    return COMPARE(*(const double *)left, *(const double *)right);
}

static inline int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}
