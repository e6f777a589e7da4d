/* Writes a redacted copy of a bundle that exists: ours or a vendor's, an archive, a folder or a single file. */
#pragma once

#include "redact/redact.h"

struct rewrite_options {
    const char *input, *output; /* either may be "-" */
    struct redactor *redactor;
    /* Hears of each file that is left out or cut short. */
    void (*warn)(void *context, const char *path, const char *message);
    void *context;
    bool sandboxed; /* the process enters the sandbox before it reads, and stays there */
    bool pseudonymize;
    const char *key_path; /* for that; NULL: the default */
};

/* A single file gives a single file, and anything else a gzipped tar. It replaces the output only when it is whole. */
struct error *rewrite_run(const struct rewrite_options *rewrite) MUST_USE;

/* Where the key to the stand-ins goes. The caller frees it. */
char *rewrite_key_path(const struct rewrite_options *rewrite);
