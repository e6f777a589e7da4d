/* The table of known names and their stand-ins. It is private to this folder. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "pseudonyms/pseudonyms.h"

enum { MAX_HOST_NAME = 253, MAX_PSEUDONYMS = 1000000 };

enum host_form {
    HOST_IPV4,
    HOST_IPV6,
    HOST_MAC,
    HOST_WORD,   /* only letters, so it can also be an ordinary word: "zeus" */
    HOST_SHORT,  /* one label with a digit or a hyphen: "web-1" */
    HOST_DOTTED, /* "web-1.example.com" */
};

struct pseudonym {
    const char *name;
    const char *stand_in; /* NULL until it is assigned */
    enum host_form form;
    bool is_saved; /* it is in the key file */
};

struct pseudonyms {
    struct arena *arena;
    struct interner *keys;       /* the names in lower case, with "." for "-" and "_" */
    struct interner *first_runs; /* each key up to its first dot; one look-up here rules out most words */
    VEC(struct pseudonym) all;   /* by the key's id */
    struct interner *stand_ins;  /* those read from the key file */
    bool is_full;                /* a name was refused because of MAX_PSEUDONYMS */
};

/* Returns the entry for `name`, adding it if it is new, or NULL if the table is full. The next call may move it. */
struct pseudonym *host_table_add(struct pseudonyms *pseudonyms, struct bytes name);

/* Returns NULL for an unknown name. Case is ignored, and "-", "_" and "." match each other, since metrics and cloud
 * providers spell names in those ways. */
const struct pseudonym *host_table_find(const struct pseudonyms *pseudonyms, struct bytes name);

/* Whether some name starts with this run of letters and digits. */
bool host_table_has_first_run(const struct pseudonyms *pseudonyms, struct bytes run);
