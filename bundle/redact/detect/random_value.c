#include "redact/detect/random_value.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { MIN_VALUE = 20, MIN_IN_SENTENCE = 28, MIN_PART = 32, MAX_JUDGED = 256 };

static bool is_value_byte(char c) {
    return randomness_is_key_byte(c) || c == '.' || c == '~';
}

static bool is_separator(char c) {
    return ascii_is_one_of(c, " \t\"'\\=:[,");
}

static bool is_lower_name(struct bytes part) {
    return part.length >= 2 && ascii_count(part, ascii_is_lower) >= 2 && !ascii_count(part, ascii_is_upper);
}

/* A path, a file's name, a host's or a function's has a part in small letters first or last. So has a mangled name its
 * prefix. */
static bool names_file_or_code(struct bytes value) {
    if (bytes_starts_with(value, "_Z") || bytes_starts_with(value, "__Z") || bytes_starts_with(value, "_R"))
        return true;
    struct bytes rest = bytes_skip(value, value.data[0] == '/');
    struct bytes folder = bytes_cut(&rest, '/');
    if (rest.length && is_lower_name(folder))
        return true;
    ptrdiff_t dot = bytes_find_last(value, '.');
    rest = value;
    struct bytes last = bytes_skip(value, (size_t)(dot + 1));
    if (last.length >= MIN_PART && !bytes_contains(value, "/") && randomness_is_mixed_case(last))
        return false;
    return dot >= 0 && (is_lower_name(last) || is_lower_name(bytes_cut(&rest, '.')));
}

/* The word before a value, and whether "=" or ":" stands between the two. */
static struct bytes find_name(struct bytes behind, bool *is_assigned) {
    *is_assigned = false;
    for (; behind.length && is_separator(behind.data[behind.length - 1]); behind.length--)
        *is_assigned |= ascii_is_one_of(behind.data[behind.length - 1], "=:");
    size_t start = behind.length;
    while (start && (ascii_is_word(behind.data[start - 1]) || behind.data[start - 1] == '+'))
        start--;
    return bytes_skip(behind, start);
}

/* A webhook or a link to reset a password has its secret in the URL's path. A file's path is left alone. */
static bool take_url_step(struct secret_scan *scan, struct bytes ahead, struct bytes word) {
    if (word.length < MIN_PART || bytes_contains(word, ".") ||
        !randomness_is_mixed_case(bytes_prefix(word, MAX_JUDGED)))
        return false;
    struct bytes behind = scan_lookbehind(scan, word.data);
    size_t start = (size_t)(bytes_find_last(behind, ' ') + 1);
    struct bytes token = bytes_skip(behind, start), before = bytes_prefix(behind, start);
    bool is_request = bytes_ends_with(before, "GET ") || bytes_ends_with(before, "POST ");
    token = bytes_skip(token, (size_t)(MAX(bytes_find_last(token, '"'), bytes_find_last(token, '\n')) + 1));
    if (!is_request && !bytes_contains(token, "http://") && !bytes_contains(token, "https://"))
        return false;
    scan_mask_value(scan, ahead, word, (struct value_style){.end = VALUE_TOKEN}, SECRET_URL);
    return true;
}

bool random_value_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word) {
    /* Base64 may start with a slash or a plus, which the scan has passed. */
    size_t passed = ascii_is_one_of(scan_byte_before(scan, word.data), "/+");
    struct bytes text = {ahead.data - passed, ahead.length + passed};
    char before = scan_byte_before(scan, text.data);
    if (!ascii_is_one_of(before, " \t\n\"'=:") || (passed && before == ':'))
        return passed && take_url_step(scan, ahead, word);
    struct bytes value = ascii_span(text, is_value_byte);
    while (bytes_ends_with(value, "."))
        value.length--;
    value.length += randomness_leading_key(bytes_skip(text, value.length)).length;
    if (!value.length || ascii_is_one_of(ascii_at(text, value.length), "(<[@$=") ||
        names_file_or_code(bytes_prefix(value, MAX_JUDGED)))
        return false;

    bool is_text = randomness_is_encoded_text(value);
    if (!is_text && (value.length < MIN_VALUE || !randomness_is_mixed_case(bytes_prefix(value, MAX_JUDGED))))
        return false;
    bool is_assigned = false;
    struct bytes name = find_name(scan_lookbehind(scan, text.data), &is_assigned);
    /* An id stays, and so does the next in a list of them. */
    bool follows_id = randomness_is_mixed_case(name) && !scan_is_masked(scan, name.data);
    if (name_is_identifier(name) || follows_id || (!is_assigned && !is_text && value.length < MIN_IN_SENTENCE))
        return false;
    scan_mask_value(scan, text, value, (struct value_style){.end = VALUE_TOKEN}, SECRET_RANDOM);
    return true;
}
