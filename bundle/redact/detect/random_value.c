#include "redact/detect/random_value.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum {
    MIN_ASSIGNED_LENGTH = 20,   /* after "=" or ":" */
    MIN_UNASSIGNED_LENGTH = 28, /* in a sentence */
    MIN_PART_LENGTH = 32,       /* as one part of a URL's path or of a dotted name */
    MAX_EXAMINED = 256,
};

static bool is_value_byte(char c) {
    return randomness_is_key_byte(c) || c == '.' || c == '~';
}

static bool is_separator(char c) {
    return ascii_is_one_of(c, " \t\"'\\=:[,");
}

static bool is_lower_name(struct bytes part) {
    return part.length >= 2 && ascii_count(part, ascii_is_lower) >= 2 && !ascii_count(part, ascii_is_upper);
}

/* Recognizes mangled symbols by their prefix. A path, a file name, a host name or a function name is recognized by a
 * lower-case first or last part. */
static bool is_path_or_symbol(struct bytes value) {
    if (bytes_starts_with(value, "_Z") || bytes_starts_with(value, "__Z") || bytes_starts_with(value, "_R"))
        return true;
    struct bytes rest = value;
    bytes_consume(&rest, "/");
    struct bytes directory = bytes_cut(&rest, '/');
    if (rest.length && is_lower_name(directory))
        return true;

    ptrdiff_t dot = bytes_find_last(value, '.');
    if (dot < 0)
        return false;
    struct bytes last = bytes_skip(value, (size_t)dot + 1);
    if (last.length >= MIN_PART_LENGTH && !bytes_contains(value, "/") && randomness_is_mixed_case(last))
        return false; /* a token with a prefix, such as "v1.RANDOM" */
    struct bytes first = bytes_cut(&value, '.');
    return is_lower_name(last) || is_lower_name(first);
}

/* Returns the last word of `behind`, and sets `*is_assigned` if "=" or ":" follows it. */
static struct bytes find_name(struct bytes behind, bool *is_assigned) {
    *is_assigned = false;
    while (behind.length && is_separator(behind.data[behind.length - 1])) {
        behind.length--;
        if (ascii_is_one_of(behind.data[behind.length], "=:"))
            *is_assigned = true;
    }
    size_t start = behind.length;
    while (start > 0 && (ascii_is_word(behind.data[start - 1]) || behind.data[start - 1] == '+'))
        start--;
    return bytes_skip(behind, start);
}

/* A webhook or a password reset link has its secret in the URL's path. A file's path is left alone. */
static bool mask_url_segment(struct secret_scan *scan, struct bytes ahead, struct bytes word) {
    if (word.length < MIN_PART_LENGTH || bytes_contains(word, ".") ||
        !randomness_is_mixed_case(bytes_prefix(word, MAX_EXAMINED)))
        return false;
    struct bytes behind = scan_lookbehind(scan, word.data);
    size_t start = (size_t)(bytes_find_last(behind, ' ') + 1);
    struct bytes before_url = bytes_prefix(behind, start);
    struct bytes url = bytes_skip(behind, start);
    url = bytes_skip(url, (size_t)(MAX(bytes_find_last(url, '"'), bytes_find_last(url, '\n')) + 1));
    bool is_request = bytes_ends_with(before_url, "GET ") || bytes_ends_with(before_url, "POST ");
    if (!is_request && !bytes_contains(url, "http://") && !bytes_contains(url, "https://"))
        return false;
    scan_mask_value(scan, ahead, word, (struct value_style){.end = VALUE_TOKEN}, SECRET_URL);
    return true;
}

/* Masks the value at the start of `text` if it is random, or is base64 of readable text. */
static bool mask_if_random(struct secret_scan *scan, struct bytes text) {
    struct bytes value = ascii_trim_end(ascii_span(text, is_value_byte), ".");
    value.length += randomness_leading_key(bytes_skip(text, value.length)).length; /* its padding */
    bool is_code = ascii_is_one_of(ascii_at(text, value.length), "(<[@$=");
    if (!value.length || is_code || is_path_or_symbol(bytes_prefix(value, MAX_EXAMINED)))
        return false;

    bool is_encoded_text = randomness_is_encoded_text(value);
    if (!is_encoded_text &&
        (value.length < MIN_ASSIGNED_LENGTH || !randomness_is_mixed_case(bytes_prefix(value, MAX_EXAMINED))))
        return false;
    bool is_assigned = false;
    struct bytes name = find_name(scan_lookbehind(scan, text.data), &is_assigned);
    /* An id is kept, and so is the next one in a list of them. */
    bool follows_id = randomness_is_mixed_case(name) && !scan_is_masked(scan, name.data);
    if (name_is_identifier(name) || follows_id)
        return false;
    if (!is_assigned && !is_encoded_text && value.length < MIN_UNASSIGNED_LENGTH)
        return false;
    scan_mask_value(scan, text, value, (struct value_style){.end = VALUE_TOKEN}, SECRET_RANDOM);
    return true;
}

bool random_value_mask(struct secret_scan *scan, struct bytes ahead, struct bytes word) {
    char previous = scan_byte_before(scan, word.data);
    if (previous != '/' && previous != '+')
        return ascii_is_one_of(previous, " \t\n\"'=:") && mask_if_random(scan, ahead);

    /* Base64 may start with a slash or a plus, which the scan has already skipped. */
    struct bytes text = {ahead.data - 1, ahead.length + 1};
    if (ascii_is_one_of(scan_byte_before(scan, text.data), " \t\n\"'="))
        return mask_if_random(scan, text);
    return mask_url_segment(scan, ahead, word);
}
