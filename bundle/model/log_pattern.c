#include "model/log_pattern.h"

#include "base/ascii.h"
#include "model/pattern_counts.h"

enum { MAX_PATTERN_BYTES = 400, MAX_WORD_BYTES = 120, MAX_HOST_BYTES = 64, MAX_QUERY_NAMES = 8 };

/* A word with digits is an id, except for short names such as "v1", "v1beta2", "s3" and "k8s". So is a very long one.
 */
static bool is_id(struct bytes word) {
    size_t digits = ascii_count(word, ascii_is_digit);
    if (digits == 0)
        return word.length > MAX_WORD_BYTES;
    if (word.length > strlen("v1alpha1") || ascii_is_digit(word.data[0]) || !ascii_all(word, ascii_is_alnum))
        return true;
    bool is_api_version = word.data[0] == 'v' && ascii_is_digit(word.data[1]) && digits <= 2;
    return digits > 1 && !is_api_version;
}

/* "server.go:120" identifies the statement that wrote the line, so it is never masked. */
static bool is_source_location(struct bytes word) {
    return bytes_contains(word, ".go:");
}

/* Consumes text up to the next whitespace that is not inside double quotes. */
static struct bytes take_token(struct bytes *rest) {
    *rest = bytes_trim(*rest);
    size_t length = 0;
    for (bool quoted = false; length < rest->length; length++) {
        char byte = rest->data[length];
        if (byte > '"' && byte != '\\')
            continue; /* the common case */
        if (byte == '"')
            quoted = !quoted;
        else if (quoted && byte == '\\')
            length++;
        else if (!quoted && (byte == ' ' || byte == '\t' || byte == '\n'))
            break;
    }
    struct bytes token = bytes_prefix(*rest, length);
    *rest = bytes_skip(*rest, length);
    return token;
}

/* Appends the word, or a wildcard if it is an id. A trailing colon or comma is kept. */
static void add_word(struct buffer *out, struct bytes word) {
    struct bytes stem = word;
    if (bytes_ends_with(word, ":") || bytes_ends_with(word, ","))
        stem.length--;
    if (!is_id(stem) || (is_source_location(word) && word.length <= MAX_WORD_BYTES)) {
        buffer_add(out, word);
        return;
    }
    buffer_add_text(out, PATTERN_WILDCARD);
    buffer_add(out, bytes_skip(word, stem.length));
}

/* Appends text that may be quoted, masking only its ids. */
static void add_sentence(struct buffer *out, struct bytes text, size_t max_length) {
    bool quoted = bytes_consume(&text, "\"");
    if (quoted) {
        if (bytes_ends_with(text, "\""))
            text.length--;
        buffer_add_byte(out, '"');
    }
    for (size_t count = 0; out->length < max_length; count++) {
        struct bytes word = bytes_word(&text);
        if (word.length == 0)
            break;
        if (count > 0)
            buffer_add_byte(out, ' ');
        add_word(out, word);
    }
    if (quoted)
        buffer_add_byte(out, '"');
}

/* A token is a word, quoted text or key=value. */
static void add_token(struct buffer *out, struct bytes token, size_t max_length) {
    struct bytes key = token;
    struct bytes value = token;
    if (token.data[0] != '=')
        key = bytes_cut(&value, '=');
    if (memchr(key.data, '"', key.length)) {
        buffer_add_text(out, PATTERN_WILDCARD);
        return;
    }
    add_word(out, key);
    if (key.length == token.length)
        return;
    buffer_add_byte(out, '=');
    if (bytes_is(key, "error") || bytes_is(key, "err"))
        add_sentence(out, value, max_length);
    else
        buffer_add_text(out, PATTERN_WILDCARD);
}

void log_pattern_add_message(struct buffer *out, struct bytes message) {
    size_t max_length = out->length + MAX_PATTERN_BYTES;
    /* klog and some others quote the message itself. It comes first, or after the source location. */
    bool may_be_message = true;
    for (size_t count = 0; out->length < max_length; count++) {
        struct bytes token = take_token(&message);
        if (token.length == 0)
            return;
        if (count > 0)
            buffer_add_byte(out, ' ');
        if (may_be_message && token.data[0] == '"')
            add_sentence(out, token, max_length);
        else
            add_token(out, token, max_length);
        may_be_message = count == 0 && is_source_location(token);
    }
    buffer_add_text(out, " ...");
}

static void add_query_names(struct buffer *out, struct bytes query) {
    char separator = '?';
    for (size_t count = 0; query.length && count < MAX_QUERY_NAMES; count++) {
        struct bytes pair = bytes_cut(&query, '&');
        struct bytes name = bytes_cut(&pair, '=');
        if (name.length == 0 || is_id(name))
            continue;
        buffer_add_byte(out, separator);
        buffer_add(out, name);
        separator = '&';
    }
}

void log_pattern_add_url(struct buffer *out, struct bytes url) {
    size_t max_length = out->length + MAX_PATTERN_BYTES;
    struct bytes query = url;
    struct bytes path = bytes_cut(&query, '?');
    bool ends_in_slash = bytes_ends_with(path, "/");
    for (size_t count = 0; path.length && out->length < max_length; count++) {
        struct bytes segment = bytes_cut(&path, '/');
        if (count > 0)
            buffer_add_byte(out, '/');
        if (is_id(segment))
            buffer_add_text(out, PATTERN_WILDCARD);
        else
            buffer_add(out, segment);
    }
    if (ends_in_slash)
        buffer_add_byte(out, '/');
    add_query_names(out, query);
}

struct bytes log_pattern_host(struct bytes client) {
    struct bytes address = bytes_prefix(bytes_word(&client), MAX_HOST_BYTES);
    if (bytes_consume(&address, "["))
        return bytes_cut(&address, ']');
    /* With several colons, it is an IPv6 address without a port. */
    ptrdiff_t colon = bytes_find_last(address, ':');
    if (colon >= 0 && colon == bytes_find(address, ":"))
        address.length = (size_t)colon;
    return address;
}
