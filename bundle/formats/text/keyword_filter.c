#include "formats/text/keyword_filter.h"

static size_t hash_at(const char *text) {
    uint32_t four = 0;
    memcpy(&four, text, sizeof four);
    return four * UINT32_C(2654435761) >> 16;
}

void keyword_filter_add(struct keyword_filter *keywords, const char *const *words, size_t set) {
    for (; *words; words++) {
        keywords->sets[hash_at(*words)] |= (uint8_t)(1U << set);
        keywords->sets[hash_at(*words + 1)] |= (uint8_t)(1U << set);
    }
}

unsigned keyword_filter_find(const struct keyword_filter *keywords, struct bytes line) {
    unsigned found = 0;
    for (size_t at = 0; at + sizeof(uint32_t) <= line.length; at += 2)
        found |= keywords->sets[hash_at(line.data + at)];
    return found;
}
