/* The words that redact/classify/name.c knows. Each list is in lower case, with a space after every word. */
#pragma once

#include "redact/classify/name.h"

enum name_match {
    NAME_MATCH_SUFFIX,     /* also glued to what is before it: PGPASSWORD */
    NAME_MATCH_WHOLE_WORD, /* db_pin, but not spin */
    NAME_MATCH_WHOLE_NAME,
};

struct name_ending {
    const char *letters; /* of one or more words, without what joins them */
    size_t length;
    enum name_match match;
    struct name_meaning meaning;
};

/* The first that fits counts. The last has no letters. */
extern const struct name_ending name_endings[];

/* After a secret's word, these say which one it is or how it is written: password_old, key_base64. */
extern const char name_qualifiers[];

/* Before it, these make it no secret: page_token, public_key. */
extern const char name_negations[];

/* As the last word, these name an identifier; and these any other setting that is no secret. */
extern const char name_identifiers[], name_settings[];
