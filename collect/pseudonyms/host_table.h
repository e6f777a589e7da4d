/* The inside of the pseudonyms, for the files of this folder. */
#pragma once

#include "base/interner.h"
#include "base/vec.h"
#include "pseudonyms/pseudonyms.h"

enum { MAX_HOST_NAME = 253, MAX_PSEUDONYMS = 1000000 };

enum host_form {
    HOST_IPV4,
    HOST_IPV6,
    HOST_MAC,
    HOST_WORD,   /* letters alone, so it can also be an ordinary word: "zeus" */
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
    struct interner *first_runs; /* each key up to its first dot, which rules out most words at once */
    VEC(struct pseudonym) all;   /* by the key's id */
    struct interner *stand_ins;  /* those of the key file, which are not learnt as names */
    bool is_full;
};

/* The entry for `name`, which is added if it is new; NULL if the table is full. It is good until the next call. */
struct pseudonym *host_table_add(struct pseudonyms *pseudonyms, struct bytes name);

/* `name` may be spelt in either case, and with "-" or "_" for ".", as metrics and cloud providers do. */
const struct pseudonym *host_table_find(const struct pseudonyms *pseudonyms, struct bytes name);

/* Whether some name starts with this run of letters and digits. */
bool host_table_has_first_run(const struct pseudonyms *pseudonyms, struct bytes run);
