/* Finds in one pass which of several sets of keywords may occur in a line. Like a Bloom filter, it has no false
 * negatives and few false positives.
 *
 * It hashes the four bytes at every second offset of the line. Wherever a five-byte keyword occurs, one of those
 * windows is its first four bytes or its last four, so the table holds both. Only the first five bytes of a longer
 * keyword count. */
#pragma once

#include "base/bytes.h"

/* A zeroed one has no keywords. */
struct keyword_filter {
    uint8_t sets[1 << 16]; /* by hash, a bit for each set */
};

/* `words` ends with NULL, and each has at least five bytes. `set` is below 8. */
void keyword_filter_add(struct keyword_filter *filter, const char *const *words, size_t set);

/* Returns a bit for each set that may occur. */
unsigned keyword_filter_find(const struct keyword_filter *filter, struct bytes line);
