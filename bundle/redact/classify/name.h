/* Classifies the name of a setting, flag or label: does it say that the value is a secret?
 *
 * A name is split into words at punctuation, digits and camelCase boundaries, so `db_password`, `DB-PASSWORD` and
 * `dbPassword` are the same. The words are then searched from last to first for an entry of name_words.c:
 *
 *     client_secret, password_old   the entry is last, or only qualifiers follow it: the entry's own meaning
 *     TOKEN_GITHUB                  other words follow it: NAME_WEAK
 *     token_ttl, password_file      the last word names an ordinary setting: NAME_PLAIN
 *     page_token, public_key        the word before it negates it: NAME_PLAIN */
#pragma once

#include "base/bytes.h"
#include "redact/classify/secret_kind.h"

enum name_role {
    NAME_PLAIN,      /* says nothing about the value */
    NAME_SECRET,     /* password, client_secret, X-Vault-Token */
    NAME_WEAK,       /* TOKEN_GITHUB, auth: a secret if the value looks like a password or a token */
    NAME_AMBIGUOUS,  /* key, sig: a secret in a URL's query, or if the value is random */
    NAME_GROUP,      /* env, tokens: each member of its map or list is a secret */
    NAME_OF_PAIR,    /* "name" in {"name": "password", "value": "..."} */
    NAME_PAIR_VALUE, /* "value" in the same */
};

struct name_meaning {
    enum name_role role;
    enum secret_kind kind;
};

struct name_meaning name_meaning(struct bytes name);

/* A direct-mapped cache of name_meaning, since a log repeats a few names many times. A zeroed one is empty. */
struct name_cache {
    struct name_cache_entry {
        uint64_t hash;
        struct name_meaning meaning;
    } entries[2048];
};

struct name_meaning name_meaning_cached(struct name_cache *cache, struct bytes name);

/* Whether the value may be random without being a secret: request_id, etag, public_key. */
bool name_is_identifier(struct bytes name);

/* Whether the last word names an identifier or an ordinary setting: trace_id, LOG_LEVEL, region. */
bool name_is_metadata(struct bytes name);

/* Whether it is spelled like an environment variable: capitals, digits and underscores. */
bool name_is_variable(struct bytes name);

/* Whether it is GOMAXPROCS or a similar variable, whose value a diagnosis needs. */
bool name_tunes_runtime(struct bytes name);
