/* `cprof-debug redact`: writes a redacted copy of an existing bundle. The input may be ours or a vendor's, and an
 * archive, a directory or a single file.
 *
 * The input is untrusted, so it is read in the sandbox. Each of its files is redacted into a temporary file
 * (staging.h), with gzip in place of any other compression (recompress.h). Our manifests are then updated
 * (manifest_checksums.h), and everything is packed and piped to a process outside the sandbox (writer_process.h). */
#pragma once

#include "redact/redact.h"

struct rewrite_options {
    const char *input, *output; /* either may be "-" */
    struct redactor *redactor;
    /* Called for each file that is left out or truncated. */
    void (*warn)(void *context, const char *path, const char *message);
    void *context;
    bool sandboxed; /* the process enters the sandbox before it reads the input, and never leaves it */
    bool pseudonymize;
    const char *key_path; /* the pseudonyms' key file, or NULL for the default */
};

/* A single file gives a single file, and any other input a .tar.gz. The output is replaced only on success. */
struct error *rewrite_run(const struct rewrite_options *options) MUST_USE;

/* Returns the path of the pseudonyms' key file. The caller frees it. */
char *rewrite_key_path(const struct rewrite_options *options);
