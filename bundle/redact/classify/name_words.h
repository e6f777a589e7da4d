/* The word tables behind name.c. The plain lists are in lower case, with a space after every word. */
#pragma once

#include "redact/classify/name.h"

enum name_match {
    NAME_MATCH_SUFFIX,     /* may be joined to the letters before it: PGPASSWORD */
    NAME_MATCH_WHOLE_WORD, /* db_pin, but not spin */
    NAME_MATCH_WHOLE_NAME, /* no word may come before it */
};

struct name_ending {
    const char *letters; /* one or more words, without separators */
    size_t length;
    enum name_match match;
    struct name_meaning meaning;
};

/* The first entry that matches is used. The table ends with an entry whose `letters` is NULL. */
extern const struct name_ending name_endings[];

/* Words that follow a secret's word to say which one it is or how it is encoded: password_old, key_base64. */
extern const char name_qualifiers[];

/* Words that come before a secret's word and make it harmless: page_token, public_key. */
extern const char name_negations[];

/* Last words that name an identifier: trace_id, token_accessor. */
extern const char name_identifiers[];

/* Last words that name any other harmless setting: token_ttl, password_policy. */
extern const char name_settings[];
