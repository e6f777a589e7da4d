#include "formats/log/log_keywords.h"

#include <strings.h>

/* Uses only the length and the first and last bytes. Setting 0x20 makes a letter lower case. */
static size_t first_slot(struct bytes word) {
    size_t first = (uint8_t)word.data[0] | 0x20;
    size_t last = (uint8_t)word.data[word.length - 1] | 0x20;
    return (first * 29 + last * 7 + word.length * 67) % LOG_KEYWORDS_SLOTS;
}

void log_keywords_add(struct log_keywords *table, const struct log_keyword *keywords, size_t count) {
    for (size_t i = 0; i < count; i++) {
        struct bytes word = bytes_of(keywords[i].word);
        size_t slot = first_slot(word);
        while (table->slots[slot].value)
            slot = (slot + 1) % LOG_KEYWORDS_SLOTS;
        table->slots[slot] = (struct log_keyword_slot){word, keywords[i].value};
    }
}

uint8_t log_keywords_find(const struct log_keywords *table, struct bytes word) {
    if (word.length == 0)
        return 0;
    for (size_t slot = first_slot(word); table->slots[slot].value; slot = (slot + 1) % LOG_KEYWORDS_SLOTS) {
        struct bytes keyword = table->slots[slot].word;
        if (keyword.length == word.length && strncasecmp(keyword.data, word.data, word.length) == 0)
            return table->slots[slot].value;
    }
    return 0;
}
