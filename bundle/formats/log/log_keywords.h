/* A small, fixed hash table of words, which ignores case. It is consulted for every field of every log line. */
#pragma once

#include "base/bytes.h"

struct log_keyword {
    const char *word;
    uint8_t value; /* not 0 */
};

enum { LOG_KEYWORDS_SLOTS = 256 };

/* Linear probing. A zeroed table is empty. */
struct log_keywords {
    struct log_keyword_slot {
        struct bytes word;
        uint8_t value; /* 0 marks an empty slot */
    } slots[LOG_KEYWORDS_SLOTS];
};

/* The words are borrowed, and must be far fewer than the slots. */
void log_keywords_add(struct log_keywords *table, const struct log_keyword *keywords, size_t count);

/* Returns the word's value, or 0. */
uint8_t log_keywords_find(const struct log_keywords *table, struct bytes word);
