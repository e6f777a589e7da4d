/* Where a value ends, and whether it can be a secret at all. */
#pragma once

#include "redact/scan/redactor_state.h"

enum value_end {
    VALUE_QUOTED,
    VALUE_WORD,     /* in a log line or a command: to white space */
    VALUE_ITEM,     /* between brackets: to white space, a comma or the bracket */
    VALUE_QUERY,    /* to the next parameter */
    VALUE_LINE,     /* in YAML or a header */
    VALUE_ARGUMENT, /* one element of an argument vector, which may hold spaces */
    VALUE_ELEMENT,  /* in XML */
    VALUE_CDATA,
    VALUE_TOKEN, /* letters, digits, and what base64 and JWTs add */
};

struct value_style {
    enum value_end end;
    char quote;
    size_t escapes; /* backslashes before the quote: 1 in JSON within JSON, 3 one level further */
    bool in_quotes; /* it stands inside a string, which it can't outlast */
};

static inline bool value_is_quote(char c) {
    return c == '"' || c == '\'';
}

/* If `text` starts with a quote, escaped or not, says so in `style` and returns its length. Otherwise 0. */
size_t value_opening_quote(struct bytes text, struct value_style *style);

/* The value that `text` starts with, after any opening quote. It never passes the end of a line. */
struct bytes value_extent(struct bytes text, struct value_style style);

/* Nothing, a boolean, a reference such as ${NAME}, or what says that a secret has been removed. */
bool value_is_placeholder(struct bytes value);

/* That, or a number, a duration or a path, as far as `kind` allows: 123456 is a password but no token. */
bool value_is_harmless(struct bytes value, enum secret_kind kind);

/* A word of a sentence, such as "expired" or "EOF". */
bool value_is_prose(struct bytes value);

/* Whether it looks like a password or a token, unlike a word, a name or an address. For a name that leaves a doubt. */
bool value_is_credential(struct bytes value, enum secret_kind kind);
