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

/* The kind of secret that a label announces. With a colon, any of its words may name it; without, only the last. */
static enum secret_kind announced_kind(struct secret_scan *scan, struct bytes label, struct bytes value) {
    if (bytes_ends_with(label, "\"")) /* a part of a multipart form: name="password" */
        label = bytes_skip(label, (size_t)(bytes_find_last(label, '=') + 1));
    bool has_colon = bytes_ends_with(label, ":") || bytes_ends_with(label, "=") || bytes_ends_with(label, " is");
    if (!has_colon)
        label = bytes_skip(label, (size_t)(bytes_find_last(label, ' ') + 1));
    bool is_secret_id = bytes_ends_with(label, "Secret ID:");
    enum secret_kind kind = SECRET_NONE;
    struct bytes word = {0};
    for (label = ascii_skip(label, is_not_word); label.length; label = ascii_skip(label, is_not_word)) {
        struct bytes previous = word;
        word = ascii_span(label, ascii_is_word);
        label = bytes_skip(label, word.length);
        struct name_meaning meaning = name_meaning_cached(&scan->redactor->names, word);
        if (meaning.role == NAME_SECRET) {
            kind = meaning.kind;
        } else if (has_colon && ascii_is_in_word_list(word, "key ")) {
            /* "certificate key", but not "public key" */
            struct bytes both = word;
            if (previous.length)
                both = (struct bytes){previous.data, (size_t)(label.data - previous.data)};
            if (randomness_is_key(value) && name_meaning_cached(&scan->redactor->names, both).role != NAME_PLAIN)
                kind = SECRET_KEY;
        }
    }
    if (name_is_identifier(word) && !is_secret_id) /* "Token accessor:" */
        return SECRET_NONE;
    return kind;
}

void next_line_mask_value(struct secret_scan *scan, struct bytes line) {
    struct bytes value = bytes_trim(line);
    if (value.length > MAX_VALUE || !value.length || ascii_is_one_of(value.data[value.length - 1], "):,{") ||
        memchr(value.data, ' ', value.length) || memchr(value.data, ':', value.length))
        return;
    struct bytes label = bytes_trim(scan_lookbehind(scan, line.data));
    label = bytes_skip(label, label.length - MIN(label.length, MAX_LABEL));
    label = bytes_skip(label, (size_t)(bytes_find_last(label, '\n') + 1));
    char last = ascii_at(label, label.length - 1);
    if (last != ':' && last != '=' && !ascii_is_letter(last) && !bytes_starts_with(label, "Content-Disposition:"))
        return;
    /* A list of functions or files has no label. */
    if (memchr(value.data, '\t', value.length) || (ascii_is_letter(last) && !ascii_all(label, is_prose_byte)))
        return;
    enum secret_kind kind = announced_kind(scan, label, value);
    if (kind == SECRET_NONE || name_meaning_cached(&scan->redactor->names, value).role == NAME_SECRET)
        return;
    /* Without a colon, the two lines may be items of a list of names. */
    bool is_secret = value_is_credential(value, kind);
    if (last != ':' && bytes_contains(value, "-"))
        is_secret = randomness_is_key(value) || randomness_is_uuid(value);
    if (is_secret)
        scan_mask(scan, value, kind);
}
