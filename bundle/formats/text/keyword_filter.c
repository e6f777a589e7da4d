#include "formats/text/keyword_filter.h"

static size_t hash_at(const char *text) {
    uint32_t four = 0;
    memcpy(&four, text, sizeof four);
    return four * UINT32_C(2654435761) >> 16;
}

void keyword_filter_add(struct keyword_filter *filter, const char *const *words, size_t set) {
    for (; *words; words++) {
        filter->sets[hash_at(*words)] |= (uint8_t)(1U << set);
        filter->sets[hash_at(*words + 1)] |= (uint8_t)(1U << set);
    }
}

unsigned keyword_filter_find(const struct keyword_filter *filter, struct bytes line) {
    unsigned found = 0;
    for (size_t i = 0; i + sizeof(uint32_t) <= line.length; i += 2)
        found |= filter->sets[hash_at(line.data + i)];
    return found;
}
