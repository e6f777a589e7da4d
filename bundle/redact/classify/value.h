/* Finds where a value ends in text of unknown syntax, and classifies it: can it be a secret at all? */
#pragma once

#include "base/bytes.h"
#include "redact/classify/secret_kind.h"

/* What ends a value. */
enum value_end {
    VALUE_QUOTED,   /* its closing quote */
    VALUE_WORD,     /* white space or the next field, in a log line or a command */
    VALUE_ITEM,     /* white space, a comma or a closing bracket */
    VALUE_QUERY,    /* the next parameter of a URL's query */
    VALUE_LINE,     /* the end of the line or a comment, in YAML or an HTTP header */
    VALUE_ARGUMENT, /* the next flag or field. One element of an argument vector may contain spaces */
    VALUE_ELEMENT,  /* the next XML tag */
    VALUE_CDATA,    /* "]]>" */
    VALUE_TOKEN,    /* any byte that can't be in base64 or a JWT */
};

struct value_style {
    enum value_end end;
    char quote;
    size_t escapes; /* backslashes before the quote: 1 for JSON inside a JSON string, 3 one level deeper */
    bool in_quotes; /* the value is inside a string, and ends where that string ends at the latest */
};

static inline bool value_is_quote(char c) {
    return c == '"' || c == '\'';
}

/* If `text` starts with a quote, escaped or not, records it in `style` and returns its length. Otherwise returns 0. */
size_t value_opening_quote(struct bytes text, struct value_style *style);

/* Returns the value at the start of `text`, which begins after any opening quote. It never crosses a line end. */
struct bytes value_extent(struct bytes text, struct value_style style);

/* Whether it is empty, a boolean, a reference such as ${NAME}, or a marker such as <redacted>. */
bool value_is_placeholder(struct bytes value);

/* Whether it is a placeholder, a number, a duration or a path. This depends on `kind`: 123456 can be a password, but
 * not a token. */
bool value_is_harmless(struct bytes value, enum secret_kind kind);

/* Whether it is a word of a sentence, such as "expired" or "EOF". */
bool value_is_prose(struct bytes value);

/* Whether it looks like a password or a token, and not like a word, a name or an address. This decides where the name
 * alone does not. */
bool value_is_credential(struct bytes value, enum secret_kind kind);
