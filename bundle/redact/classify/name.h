/* What a setting's, flag's or label's name says about its value. The words are in redact/classify/name_words.c. */
#pragma once

#include "base/bytes.h"
#include "redact/classify/secret_kind.h"

enum name_role {
    NAME_PLAIN,
    NAME_SECRET,    /* password, client_secret, X-Vault-Token */
    NAME_WEAK,      /* TOKEN_GITHUB, auth: a secret where the value looks like a password or a token */
    NAME_AMBIGUOUS, /* key, sig: a secret in a query, or where the value is random */
    NAME_GROUP,     /* env, tokens: each member of its map or list is a secret */
    NAME_OF_PAIR,   /* "name" in {"name": "password", "value": "..."} */
    NAME_PAIR_VALUE,
};

struct name_meaning {
    enum name_role role;
    enum secret_kind kind;
};

/* A name is split into words, however they are joined. A secret's word counts in full at the end, also before words
 * such as "old" or "v2". Elsewhere it is weak, unless the last word makes the value something else: `token_ttl`. */
struct name_meaning name_meaning(struct bytes name);

/* The meanings of recent names, since a log repeats few. Zero it to start. */
struct name_cache {
    struct name_cache_entry {
        uint64_t hash;
        struct name_meaning meaning;
    } entries[2048];
};

struct name_meaning name_meaning_cached(struct name_cache *cache, struct bytes name);

/* Whether its value may be random and still no secret: request_id, etag, public_key. */
bool name_is_identifier(struct bytes name);

/* That, or whether it names an ordinary setting: LOG_LEVEL, region. */
bool name_is_metadata(struct bytes name);

/* Whether it is spelt as environment variables are. */
bool name_is_variable(struct bytes name);

/* GOMAXPROCS and its like, whose values a diagnosis needs. */
bool name_tunes_runtime(struct bytes name);
