#include "redact/detect/next_line.h"

#include "base/ascii.h"
#include "redact/classify/randomness.h"

enum { MAX_LABEL = 160, MAX_VALUE = 512 };

static bool is_not_word(char c) {
    return !ascii_is_word(c);
}

static bool is_prose_byte(char c) {
    return ascii_is_letter(c) || ascii_is_one_of(c, " _-,");
}

/* Whether "key" after the word `previous` names a secret: "certificate key" does, and "public key" does not. */
static bool is_secret_key(const struct secret_scan *scan, struct bytes previous, struct bytes key) {
    struct bytes both = key;
    if (previous.length)
        both = (struct bytes){previous.data, (size_t)(key.data - previous.data) + key.length};
    return scan_name_meaning(scan, both).role != NAME_PLAIN;
}

/* Returns the kind of secret that `label` announces. If it ends in a colon, any of its words may name the secret.
 * Otherwise only the last word does. */
static enum secret_kind announced_kind(const struct secret_scan *scan, struct bytes label, struct bytes value) {
    if (bytes_ends_with(label, "\"")) /* a part of a multipart form: name="password" */
        label = bytes_skip(label, (size_t)(bytes_find_last(label, '=') + 1));
    bool has_colon = bytes_ends_with(label, ":") || bytes_ends_with(label, "=") || bytes_ends_with(label, " is");
    if (!has_colon)
        label = bytes_skip(label, (size_t)(bytes_find_last(label, ' ') + 1));

    enum secret_kind kind = SECRET_NONE;
    struct bytes word = {0};
    struct bytes rest = ascii_skip(label, is_not_word);
    while (rest.length) {
        struct bytes previous = word;
        word = ascii_span(rest, ascii_is_word);
        rest = ascii_skip(bytes_skip(rest, word.length), is_not_word);
        struct name_meaning meaning = scan_name_meaning(scan, word);
        if (meaning.role == NAME_SECRET)
            kind = meaning.kind;
        else if (has_colon && ascii_is_in_word_list(word, "key ") && randomness_is_key(value) &&
                 is_secret_key(scan, previous, word))
            kind = SECRET_KEY;
    }
    if (name_is_identifier(word) && !bytes_ends_with(label, "Secret ID:")) /* "Token accessor:" */
        return SECRET_NONE;
    return kind;
}

static bool is_single_value(struct bytes value) {
    if (value.length == 0 || value.length > MAX_VALUE || ascii_is_one_of(value.data[value.length - 1], "):,{"))
        return false;
    return !memchr(value.data, ' ', value.length) && !memchr(value.data, ':', value.length) &&
           !memchr(value.data, '\t', value.length);
}

/* Returns the end of the last line before `line` that is not blank. */
static struct bytes previous_line(const struct secret_scan *scan, struct bytes line) {
    struct bytes text = bytes_trim(scan_lookbehind(scan, line.data));
    text = bytes_skip(text, text.length - MIN(text.length, MAX_LABEL));
    return bytes_skip(text, (size_t)(bytes_find_last(text, '\n') + 1));
}

static bool could_be_label(struct bytes line) {
    char last = ascii_at(line, line.length - 1);
    if (ascii_is_letter(last)) /* a sentence, and not an item in a list of functions or files */
        return ascii_all(line, is_prose_byte);
    return last == ':' || last == '=' || bytes_starts_with(line, "Content-Disposition:");
}

void next_line_mask_value(struct secret_scan *scan, struct bytes line) {
    struct bytes value = bytes_trim(line);
    if (!is_single_value(value))
        return;
    struct bytes label = previous_line(scan, line);
    if (!could_be_label(label))
        return;
    enum secret_kind kind = announced_kind(scan, label, value);
    if (kind == SECRET_NONE || scan_name_meaning(scan, value).role == NAME_SECRET)
        return;
    /* Without a colon, the two lines may be items in a list of hyphenated names, so the value must be random. */
    bool is_secret;
    if (!bytes_ends_with(label, ":") && bytes_contains(value, "-"))
        is_secret = randomness_is_key(value) || randomness_is_uuid(value);
    else
        is_secret = value_is_credential(value, kind);
    if (is_secret)
        scan_mask(scan, value, kind);
}
