#include "redact/classify/name.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/alloc.h"
#include "base/ascii.h"
#include "redact/classify/name_words.h"

enum { MAX_NAME = 64 };

/* The letters of a name's last MAX_NAME bytes, in lower case. */
struct name_letters {
    char letters[MAX_NAME];
    bool starts_word[MAX_NAME];
    size_t length;
};

static const struct name_meaning plain = {NAME_PLAIN, SECRET_NONE};

static void split_words(struct bytes name, struct name_letters *words) {
    name = bytes_skip(name, name.length - MIN(name.length, MAX_NAME));
    words->length = 0;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.data[i];
        if (!ascii_is_letter(c))
            continue;
        char previous = ascii_at(name, i - 1);
        char next = ascii_at(name, i + 1);
        bool is_camel_boundary = ascii_is_upper(c) && (ascii_is_lower(previous) || ascii_is_lower(next));
        words->starts_word[words->length] = words->length == 0 || is_camel_boundary || !ascii_is_letter(previous);
        words->letters[words->length] = (char)(c | 0x20);
        words->length++;
    }
}

/* Returns the word that ends at `end`. It is empty if `end` is 0. */
static struct bytes word_before(const struct name_letters *words, size_t end) {
    if (end == 0)
        return (struct bytes){words->letters, 0};
    size_t start = end - 1;
    while (start > 0 && !words->starts_word[start])
        start--;
    return (struct bytes){words->letters + start, end - start};
}

/* Returns the first entry of the table that matches the letters before `end`, or NULL. */
static const struct name_ending *find_ending(const struct name_letters *words, size_t end) {
    char last = words->letters[end - 1];
    for (const struct name_ending *ending = name_endings; ending->letters; ending++) {
        if (ending->letters[ending->length - 1] != last || ending->length > end)
            continue;
        size_t start = end - ending->length;
        if (ending->match == NAME_MATCH_WHOLE_WORD && !words->starts_word[start])
            continue;
        if (ending->match == NAME_MATCH_WHOLE_NAME && start > 0)
            continue;
        if (memcmp(words->letters + start, ending->letters, ending->length) == 0)
            return ending;
    }
    return NULL;
}

static bool is_negated(const struct name_letters *words, size_t end, const struct name_ending *ending) {
    return ascii_is_in_word_list(word_before(words, end - ending->length), name_negations);
}

/* Whether the words after `end` only say which secret it is: "old", "v2", "for replica". */
static bool only_qualifiers_follow(const struct name_letters *words, size_t end) {
    bool all_qualifiers = true;
    size_t pos = words->length;
    while (pos > end) {
        struct bytes word = word_before(words, pos);
        bool is_last_word = pos == words->length;
        pos -= word.length;
        if (pos == end && !is_last_word && bytes_is(word, "for"))
            return true;
        if (!ascii_is_in_word_list(word, name_qualifiers))
            all_qualifiers = false;
    }
    return all_qualifiers;
}

static bool ends_in_metadata(const struct name_letters *words) {
    struct bytes last = word_before(words, words->length);
    return ascii_is_in_word_list(last, name_identifiers) || ascii_is_in_word_list(last, name_settings);
}

struct name_meaning name_meaning(struct bytes name) {
    struct name_letters words;
    split_words(name, &words);
    for (size_t end = words.length; end > 0; end -= word_before(&words, end).length) {
        const struct name_ending *ending = find_ending(&words, end);
        if (!ending || (end < words.length && ending->meaning.kind == SECRET_NONE))
            continue;
        if (is_negated(&words, end, ending))
            return plain;
        if (only_qualifiers_follow(&words, end))
            return ending->meaning;
        if (ending->meaning.role != NAME_SECRET)
            continue;
        if (ends_in_metadata(&words))
            return plain;
        return (struct name_meaning){NAME_WEAK, ending->meaning.kind};
    }
    return plain;
}

struct name_meaning name_meaning_cached(struct name_cache *cache, struct bytes name) {
    uint64_t hash = XXH3_64bits(name.data, name.length);
    struct name_cache_entry *entry = &cache->entries[hash % COUNT_OF(cache->entries)];
    if (entry->hash != hash)
        *entry = (struct name_cache_entry){hash, name_meaning(name)};
    return entry->meaning;
}

bool name_is_identifier(struct bytes name) {
    struct name_letters words;
    split_words(name, &words);
    if (!words.length)
        return false;
    const struct name_ending *ending = find_ending(&words, words.length);
    if (ending && (ending->meaning.kind != SECRET_NONE || ending->meaning.role == NAME_PAIR_VALUE))
        return is_negated(&words, words.length, ending);
    return ascii_is_in_word_list(word_before(&words, words.length), name_identifiers) || bytes_ends_with(name, "IDs");
}

bool name_is_metadata(struct bytes name) {
    struct name_letters words;
    split_words(name, &words);
    return ends_in_metadata(&words);
}

static bool is_variable_byte(char c) {
    return ascii_is_upper(c) || ascii_is_digit(c) || c == '_';
}

bool name_is_variable(struct bytes name) {
    return name.length >= 2 && ascii_is_upper(name.data[0]) && ascii_all(name, is_variable_byte);
}

bool name_tunes_runtime(struct bytes name) {
    return ascii_is_in_word_list(name, "gogc gomaxprocs gomemlimit godebug gotraceback malloc_arena_max ");
}
