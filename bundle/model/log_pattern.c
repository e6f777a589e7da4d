#include "model/log_pattern.h"

#include <ctype.h>

#include "base/ascii.h"
#include "model/pattern_counts.h"

enum { LONGEST_PATTERN = 400, LONGEST_WORD = 120, LONGEST_HOST = 64, MAX_QUERY_NAMES = 8 };

/* Digits make an id, except in names such as "v1", "v1beta2", "s3" and "k8s". */
static bool is_id(struct bytes word) {
    size_t digits = 0;
    for (size_t i = 0; i < word.length; i++)
        digits += ascii_is_digit(word.data[i]);
    if (digits == 0 || word.length > strlen("v1alpha1"))
        return digits || word.length > LONGEST_WORD;
    bool plain = true;
    for (size_t i = 0; i < word.length; i++)
        plain = plain && isalnum((unsigned char)word.data[i]);
    bool version = word.data[0] == 'v' && ascii_is_digit(word.data[1]) && digits <= 2;
    return !plain || ascii_is_digit(word.data[0]) || (digits > 1 && !version);
}

/* "server.go:120" says which line of the program wrote it, so it never varies. */
static bool is_source_line(struct bytes word) {
    return bytes_contains(word, ".go:");
}

/* To the next space that is not inside quotation marks. */
static struct bytes take_token(struct bytes *rest) {
    *rest = bytes_trim(*rest);
    size_t length = 0;
    for (bool quoted = false; length < rest->length; length++) {
        char byte = rest->data[length];
        if (byte > '"' && byte != '\\')
            continue;
        if (byte == '"')
            quoted = !quoted;
        else if (quoted)
            length += byte == '\\';
        else if (byte == ' ' || byte == '\t' || byte == '\n')
            break;
    }
    struct bytes token = bytes_prefix(*rest, length);
    *rest = bytes_skip(*rest, length);
    return token;
}

static void add_word(struct buffer *out, struct bytes word) {
    bool punctuated = bytes_ends_with(word, ":") || bytes_ends_with(word, ",");
    if (!is_id(bytes_prefix(word, word.length - punctuated)) || (is_source_line(word) && word.length <= LONGEST_WORD)) {
        buffer_add(out, word);
        return;
    }
    buffer_add_text(out, PATTERN_WILDCARD);
    if (punctuated)
        buffer_add_byte(out, word.data[word.length - 1]);
}

static void add_error_text(struct buffer *out, struct bytes text, size_t limit) {
    bool quoted = bytes_consume(&text, "\"");
    text.length -= quoted && bytes_ends_with(text, "\"");
    buffer_add_text(out, quoted ? "\"" : "");
    const char *space = "";
    for (struct bytes word; out->length < limit && (word = bytes_word(&text)).length; space = " ") {
        buffer_add_text(out, space);
        add_word(out, word);
    }
    buffer_add_text(out, quoted ? "\"" : "");
}

static void add_token(struct buffer *out, struct bytes token, size_t limit) {
    struct bytes value = token;
    struct bytes key = token.data[0] == '=' ? token : bytes_cut(&value, '=');
    bool has_quote = memchr(key.data, '"', key.length) != NULL;
    if (has_quote) {
        buffer_add_text(out, PATTERN_WILDCARD);
        return;
    }
    add_word(out, key);
    if (key.length == token.length)
        return;
    buffer_add_byte(out, '=');
    if (bytes_is(key, "error") || bytes_is(key, "err"))
        add_error_text(out, value, limit);
    else
        buffer_add_text(out, PATTERN_WILDCARD);
}

void log_pattern_add_message(struct buffer *out, struct bytes message) {
    size_t limit = out->length + LONGEST_PATTERN;
    /* klog and some others quote the message itself, near the start. */
    bool may_be_message = true;
    for (size_t words = 0; out->length < limit; words++) {
        struct bytes token = take_token(&message);
        if (token.length == 0)
            return;
        buffer_add_text(out, words ? " " : "");
        if (may_be_message && token.data[0] == '"')
            add_error_text(out, token, limit);
        else
            add_token(out, token, limit);
        may_be_message = words == 0 && is_source_line(token);
    }
    buffer_add_text(out, " ...");
}

static void add_query_names(struct buffer *out, struct bytes query) {
    char sign = '?';
    for (size_t count = 0; query.length && count < MAX_QUERY_NAMES; count++) {
        struct bytes pair = bytes_cut(&query, '&');
        struct bytes name = bytes_cut(&pair, '=');
        if (name.length == 0 || is_id(name))
            continue;
        buffer_add_byte(out, sign);
        buffer_add(out, name);
        sign = '&';
    }
}

void log_pattern_add_url(struct buffer *out, struct bytes url) {
    size_t limit = out->length + LONGEST_PATTERN;
    struct bytes path = bytes_cut(&url, '?');
    bool ends_in_slash = bytes_ends_with(path, "/");
    for (bool first = true; path.length && out->length < limit; first = false) {
        struct bytes step = bytes_cut(&path, '/');
        buffer_add_text(out, first ? "" : "/");
        buffer_add(out, is_id(step) ? bytes_of(PATTERN_WILDCARD) : step);
    }
    buffer_add_text(out, ends_in_slash ? "/" : "");
    add_query_names(out, url);
}

struct bytes log_pattern_host(struct bytes client) {
    client = bytes_prefix(bytes_word(&client), LONGEST_HOST);
    if (bytes_consume(&client, "["))
        return bytes_cut(&client, ']');
    ptrdiff_t colon = bytes_find_last(client, ':');
    return colon >= 0 && colon == bytes_find(client, ":") ? bytes_prefix(client, (size_t)colon) : client;
}
