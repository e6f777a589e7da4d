#include "redact/classify/randomness.h"

#include <nettle/base64.h>

#include "base/alloc.h"
#include "base/ascii.h"

enum { MIN_KEY = 16, MIN_HEX_KEY = 32, MIN_ENCODED_TEXT = 8, MAX_DECODED = 96 };

struct char_stats {
    size_t upper, lower, digits, others;
    size_t in_words;      /* letters in what could be words */
    size_t breaks;        /* capitals after a letter, and changes between letters and digits */
    size_t digit_changes; /* only the latter */
};

bool randomness_is_key_byte(char c) {
    return ascii_is_alnum(c) || c == '+' || c == '/' || c == '-' || c == '_' || c == '%';
}

struct bytes randomness_leading_key(struct bytes text) {
    size_t length = ascii_span(text, randomness_is_key_byte).length;
    for (int padding = 0; padding < 2 && ascii_at(text, length) == '='; padding++)
        length += !ascii_is_alnum(ascii_at(text, length + 1));
    return bytes_prefix(text, length);
}

static bool is_vowel(char c) {
    return ascii_is_one_of((char)(c | 0x20), "aeiouy");
}

/* Three or more small letters with a vowel, perhaps after a capital; or capitals that stand alone, as in NOT_FOUND. */
static size_t count_word_letters(struct bytes value) {
    size_t count = 0;
    for (size_t at = 0; at < value.length;) {
        struct bytes rest = bytes_skip(value, at);
        struct bytes run = ascii_span(rest, ascii_is_lower);
        if (run.length >= 3) {
            size_t capital = ascii_is_upper(ascii_at(value, at - 1));
            struct bytes word = {run.data - capital, run.length + capital};
            count += ascii_count(word, is_vowel) * 5 >= word.length ? word.length : 0;
        } else if (!run.length && !ascii_is_alnum(ascii_at(value, at - 1))) {
            run = ascii_span(rest, ascii_is_upper);
            count += run.length >= 3 && !ascii_is_alnum(ascii_at(rest, run.length)) ? run.length : 0;
        }
        at += MAX(run.length, 1);
    }
    return count;
}

static struct char_stats count_chars(struct bytes value) {
    struct char_stats tally = {.in_words = count_word_letters(value)};
    for (size_t i = 0; i < value.length; i++) {
        char c = value.data[i], before = ascii_at(value, i - 1);
        tally.upper += ascii_is_upper(c);
        tally.lower += ascii_is_lower(c);
        tally.digits += ascii_is_digit(c);
        tally.others += !ascii_is_alnum(c) && c != '=';
        bool changes = ascii_is_alnum(c) && ascii_is_alnum(before) && ascii_is_digit(c) != ascii_is_digit(before);
        tally.digit_changes += changes;
        tally.breaks += changes || (ascii_is_upper(c) && ascii_is_letter(before));
    }
    return tally;
}

/* In random base62, six bytes in ten are a break, and a tenth of the letters are in words. */
bool randomness_is_mixed_case(struct bytes value) {
    if (value.length < MIN_KEY || ascii_count(value, ascii_is_upper) * 8 < value.length)
        return false;
    struct char_stats tally = count_chars(value);
    size_t letters = tally.upper + tally.lower;
    if (tally.lower * 8 < value.length || tally.others > 2 + value.length / 8 || tally.breaks * 10 < value.length * 3)
        return false;
    bool has_scattered_digits = value.length >= MIN_HEX_KEY && tally.digit_changes >= 4;
    return has_scattered_digits ? tally.in_words * 3 < letters * 2 : tally.in_words * 2 < letters;
}

static bool has_single_case_key(struct bytes value) {
    for (struct bytes rest = value; rest.length >= MIN_KEY;) {
        struct bytes run = ascii_span(rest, ascii_is_alnum);
        if (run.length >= MIN_KEY && run.length * 2 >= value.length) {
            struct char_stats tally = count_chars(run);
            if ((!tally.upper || !tally.lower) &&
                (tally.digit_changes >= 3 || (!tally.in_words && tally.digit_changes)))
                return true;
        }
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
    struct char_stats tally = count_chars(value);
    return tally.in_words * 3 >= (tally.upper + tally.lower) * 2 && tally.digit_changes <= 2;
}
