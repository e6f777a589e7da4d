#include "redact/classify/randomness.h"

#include <nettle/base64.h>

#include "base/alloc.h"
#include "base/ascii.h"

enum { MIN_KEY = 16, MIN_HEX_KEY = 32, MIN_ENCODED_TEXT = 8, MAX_DECODED = 96 };

struct char_stats {
    size_t upper, lower, others;
    size_t word_letters;  /* letters in runs that could be words */
    size_t digit_changes; /* changes between a letter and a digit, in either direction */
    size_t changes;       /* those, and capitals that follow a letter */
};

bool randomness_is_key_byte(char c) {
    return ascii_is_alnum(c) || c == '+' || c == '/' || c == '-' || c == '_' || c == '%';
}

struct bytes randomness_leading_key(struct bytes text) {
    size_t length = ascii_span(text, randomness_is_key_byte).length;
    /* An "=" before a letter or digit is an assignment, not padding. */
    for (int i = 0; i < 2 && ascii_at(text, length) == '=' && !ascii_is_alnum(ascii_at(text, length + 1)); i++)
        length++;
    return bytes_prefix(text, length);
}

static bool is_vowel(char c) {
    return ascii_is_one_of((char)(c | 0x20), "aeiouy");
}

/* A word is three or more lower-case letters, with an optional capital first, of which a fifth are vowels. Three or
 * more capitals between punctuation, as in NOT_FOUND, are a word too. */
static size_t count_word_letters(struct bytes value) {
    size_t count = 0;
    size_t pos = 0;
    while (pos < value.length) {
        struct bytes rest = bytes_skip(value, pos);
        struct bytes run = ascii_span(rest, ascii_is_lower);
        char previous = ascii_at(value, pos - 1);
        if (run.length >= 3) {
            struct bytes word = run;
            if (ascii_is_upper(previous))
                word = (struct bytes){run.data - 1, run.length + 1};
            if (ascii_count(word, is_vowel) * 5 >= word.length)
                count += word.length;
        } else if (run.length == 0 && !ascii_is_alnum(previous)) {
            run = ascii_span(rest, ascii_is_upper);
            if (run.length >= 3 && !ascii_is_alnum(ascii_at(rest, run.length)))
                count += run.length;
        }
        pos += MAX(run.length, 1);
    }
    return count;
}

static struct char_stats count_chars(struct bytes value) {
    struct char_stats stats = {.word_letters = count_word_letters(value)};
    for (size_t i = 0; i < value.length; i++) {
        char c = value.data[i];
        char previous = ascii_at(value, i - 1);
        if (ascii_is_upper(c))
            stats.upper++;
        else if (ascii_is_lower(c))
            stats.lower++;
        else if (!ascii_is_digit(c) && c != '=')
            stats.others++;

        if (ascii_is_alnum(c) && ascii_is_alnum(previous) && ascii_is_digit(c) != ascii_is_digit(previous)) {
            stats.digit_changes++;
            stats.changes++;
        } else if (ascii_is_upper(c) && ascii_is_letter(previous)) {
            stats.changes++;
        }
    }
    return stats;
}

bool randomness_is_mixed_case(struct bytes value) {
    /* Each case must make up an eighth of it, and 30% of its bytes must be a change. */
    if (value.length < MIN_KEY || ascii_count(value, ascii_is_upper) * 8 < value.length)
        return false;
    struct char_stats stats = count_chars(value);
    if (stats.lower * 8 < value.length || stats.others > 2 + value.length / 8 || stats.changes * 10 < value.length * 3)
        return false;
    /* Words may hold under half of the letters, or under two thirds if digits are scattered through a long value. */
    size_t letters = stats.upper + stats.lower;
    if (value.length >= MIN_HEX_KEY && stats.digit_changes >= 4)
        return stats.word_letters * 3 < letters * 2;
    return stats.word_letters * 2 < letters;
}

static bool is_random_single_case(struct bytes run) {
    struct char_stats stats = count_chars(run);
    if (stats.upper > 0 && stats.lower > 0)
        return false;
    return stats.digit_changes >= 3 || (stats.word_letters == 0 && stats.digit_changes > 0);
}

/* Whether one random run of letters and digits makes up at least half of the value. */
static bool has_single_case_key(struct bytes value) {
    struct bytes rest = value;
    while (rest.length >= MIN_KEY) {
        struct bytes run = ascii_span(rest, ascii_is_alnum);
        if (run.length >= MIN_KEY && run.length * 2 >= value.length && is_random_single_case(run))
            return true;
        rest = bytes_skip(rest, run.length + 1);
    }
    return false;
}

bool randomness_is_key(struct bytes value) {
    if (randomness_leading_key(value).length != value.length)
        return false;
    return (value.length >= MIN_HEX_KEY && ascii_all(value, ascii_is_hex)) || randomness_is_mixed_case(value) ||
           has_single_case_key(value);
}

bool randomness_is_uuid(struct bytes value) {
    return value.length == 36 && value.data[8] == '-' && ascii_count(value, ascii_is_hex) == 32;
}

bool randomness_is_encoded_text(struct bytes value) {
    bool is_padded = bytes_ends_with(value, "=");
    if (value.length % 4 || value.length < (is_padded ? MIN_ENCODED_TEXT : MIN_KEY))
        return false;
    value = bytes_prefix(value, MAX_DECODED);
    uint8_t text[MAX_DECODED];
    size_t length = sizeof text;
    struct base64_decode_ctx decoder;
    base64_decode_init(&decoder);
    if (!base64_decode_update(&decoder, &length, text, value.length, value.data))
        return false;
    for (size_t i = 0; i < length; i++) {
        if (text[i] > '~' || (text[i] < ' ' && text[i] != '\n' && text[i] != '\t'))
            return false;
    }
    return true;
}

bool randomness_is_name(struct bytes value) {
    struct char_stats stats = count_chars(value);
    return stats.word_letters * 3 >= (stats.upper + stats.lower) * 2 && stats.digit_changes <= 2;
}
