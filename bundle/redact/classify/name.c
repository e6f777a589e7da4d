#include "redact/classify/name.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/alloc.h"
#include "base/ascii.h"
#include "redact/classify/name_words.h"

enum { MAX_NAME = 64 };

/* A name's last letters, in lower case, and where its words start. */
struct name_letters {
    char letters[MAX_NAME];
    bool starts[MAX_NAME];
    size_t length;
};

static const struct name_meaning plain = {NAME_PLAIN, SECRET_NONE};

static void split(struct bytes name, struct name_letters *words) {
    name = bytes_skip(name, name.length - MIN(name.length, MAX_NAME));
    words->length = 0;
    for (size_t i = 0; i < name.length; i++) {
        char c = name.data[i], before = ascii_at(name, i - 1);
        if (!ascii_is_letter(c))
            continue;
        bool hump = ascii_is_upper(c) && (ascii_is_lower(before) || ascii_is_lower(ascii_at(name, i + 1)));
        words->starts[words->length] = words->length == 0 || hump || !ascii_is_letter(before);
        words->letters[words->length++] = (char)(c | 0x20);
    }
}

/* The word that ends at `end`. It is empty if that is 0. */
static struct bytes word_before(const struct name_letters *words, size_t end) {
    size_t start = end ? end - 1 : 0;
    while (start && !words->starts[start])
        start--;
    return (struct bytes){words->letters + start, end - start};
}

static const struct name_ending *find_ending(const struct name_letters *words, size_t end) {
    char last = words->letters[end - 1];
    for (const struct name_ending *ending = name_endings; ending->letters; ending++) {
        if (ending->letters[ending->length - 1] != last || ending->length > end)
            continue;
        size_t start = end - ending->length;
        if ((ending->match == NAME_MATCH_WHOLE_WORD && !words->starts[start]) ||
            (ending->match == NAME_MATCH_WHOLE_NAME && start))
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
    bool all = true;
    for (size_t at = words->length; at > end;) {
        struct bytes word = word_before(words, at);
        at -= word.length;
        if (at == end && at + word.length < words->length && bytes_is(word, "for"))
            return true;
        all = all && ascii_is_in_word_list(word, name_qualifiers);
    }
    return all;
}

static bool ends_in_metadata(const struct name_letters *words) {
    struct bytes last = word_before(words, words->length);
    return ascii_is_in_word_list(last, name_identifiers) || ascii_is_in_word_list(last, name_settings);
}

struct name_meaning name_meaning(struct bytes name) {
    struct name_letters words;
    split(name, &words);
    for (size_t end = words.length; end; end -= word_before(&words, end).length) {
        const struct name_ending *ending = find_ending(&words, end);
        if (!ending || (end < words.length && ending->meaning.kind == SECRET_NONE))
            continue;
        if (is_negated(&words, end, ending))
            return plain;
        if (only_qualifiers_follow(&words, end))
            return ending->meaning;
        if (ending->meaning.role == NAME_SECRET)
            return ends_in_metadata(&words) ? plain : (struct name_meaning){NAME_WEAK, ending->meaning.kind};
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
    split(name, &words);
    if (!words.length)
        return false;
    const struct name_ending *ending = find_ending(&words, words.length);
    if (ending && (ending->meaning.kind != SECRET_NONE || ending->meaning.role == NAME_PAIR_VALUE))
        return is_negated(&words, words.length, ending);
    return ascii_is_in_word_list(word_before(&words, words.length), name_identifiers) || bytes_ends_with(name, "IDs");
}

bool name_is_metadata(struct bytes name) {
    struct name_letters words;
    split(name, &words);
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
