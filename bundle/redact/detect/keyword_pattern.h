/* Secrets that only a product's own syntax gives away: its commands, statements, configuration lines and replies. */
#pragma once

#include "redact/scan/scan.h"

/* The one-letter flag after which some programs take a password. */
struct short_flag {
    const char *programs, *flag;
    bool attached;
};

/* Fills the redactor's index of the words that start a phrase. */
void keyword_pattern_build_index(struct redactor *redactor);

void keyword_pattern_match(struct secret_scan *scan, struct bytes word, struct bytes rest);

static inline size_t keyword_pattern_filter_key(struct bytes word) {
    size_t first = (uint8_t)word.data[0], middle = (uint8_t)word.data[word.length / 2];
    return ((word.length * 31 + first) * 31 + middle) * 31 + (uint8_t)word.data[word.length - 1];
}

/* Masks what the phrases that start with `word` find in `rest`, which follows it, and notes a program's short flag.
 * It does not move the scan. */
static inline void keyword_pattern_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    if (prefilter_has(&scan->redactor->keyword_filter, keyword_pattern_filter_key(word)))
        keyword_pattern_match(scan, word, rest);
}
