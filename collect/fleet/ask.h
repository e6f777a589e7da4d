/* One request before the clock starts, waited for. A busy server is asked again after a pause. */
#pragma once

#include "run/run.h"

struct answer {
    struct buffer body; /* first, so that AUTO_FREE frees it */
    long status;        /* 0: none came */
};

/* It fails unless all of a 2xx reply came. The error says what did, with secrets masked. */
struct error *ask_get(struct run *run, const struct access *access, const char *path, struct answer *answer) MUST_USE;
