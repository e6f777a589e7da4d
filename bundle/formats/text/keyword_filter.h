/* Finds out in one pass which of several sets of keywords may occur in a line. It never misses one, and is seldom wrong
 * the other way.
 *
 * It looks at four bytes from every second position. Wherever a keyword of five bytes stands, one of those is its first
 * four or its last four, so both are entered in a hash table. Of a longer keyword, only the first five bytes count. */
#pragma once

#include "base/bytes.h"

/* A zeroed one has no keywords. */
struct keyword_filter {
    uint8_t sets[1 << 16]; /* by hash, a bit for each set */
};

/* `words` ends with NULL, and each has at least five bytes. `set` is below 8. */
void keyword_filter_add(struct keyword_filter *keywords, const char *const *words, size_t set);

/* A bit for each set. */
unsigned keyword_filter_find(const struct keyword_filter *keywords, struct bytes line);
