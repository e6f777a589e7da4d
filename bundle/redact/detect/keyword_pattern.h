/* Masks secrets that only a product's own syntax identifies: its commands, statements, configuration lines and replies.
 *
 * Each rule is a keyword and a regular expression for the text after it. A regular expression is compiled and run only
 * where its keyword occurs, so the size of the table costs almost nothing on ordinary text. */
#pragma once

#include "redact/scan/scan.h"

/* A one-letter flag that takes a password, such as mysql's -p. */
struct short_flag {
    const char *programs; /* each followed by a space */
    const char *flag;
    bool attached; /* the password follows the flag with no space */
};

/* Fills the redactor's keyword index and its prefilter. */
void keyword_pattern_build_index(struct redactor *redactor);

/* keyword_pattern_after_word without the prefilter. */
void keyword_pattern_match(struct secret_scan *scan, struct bytes word, struct bytes rest);

/* A cheap hash of a word's length and three of its bytes. */
static inline size_t keyword_pattern_filter_key(struct bytes word) {
    size_t first = (uint8_t)word.data[0];
    size_t middle = (uint8_t)word.data[word.length / 2];
    size_t last = (uint8_t)word.data[word.length - 1];
    return ((word.length * 31 + first) * 31 + middle) * 31 + last;
}

/* Masks what the rules for `word` match in `rest`. If `word` is a program with a password flag, records that flag in
 * the scan. Does not move the scan. */
static inline void keyword_pattern_after_word(struct secret_scan *scan, struct bytes word, struct bytes rest) {
    if (prefilter_has(&scan->redactor->keyword_filter, keyword_pattern_filter_key(word)))
        keyword_pattern_match(scan, word, rest);
}
