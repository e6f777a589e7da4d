/* What a setting's, flag's or label's name says about its value. */
#pragma once

#include "redact/redactor.h"

enum name_role {
    NAME_PLAIN,
    NAME_SECRET,    /* password, client_secret, X-Vault-Token */
    NAME_AMBIGUOUS, /* key, auth, sig: a secret in a query, or where the value looks random */
    NAME_GROUP,     /* env, tokens: each member of its map or list is a secret */
    NAME_OF_PAIR,   /* "name" in {"name": "password", "value": "..."} */
    NAME_PAIR_VALUE,
};

struct name_meaning {
    enum name_role role;
    enum secret_kind kind;
};

/* The name's last words decide, however they are joined: `token_ttl` and `password_file` hold no secret. */
struct name_meaning name_meaning(struct bytes name);

/* Whether it is spelt as environment variables are. */
bool name_is_variable(struct bytes name);

/* GOMAXPROCS and its like, whose values a diagnosis needs. */
bool name_tunes_runtime(struct bytes name);
