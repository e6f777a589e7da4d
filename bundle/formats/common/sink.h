/* The destination of everything that a reader finds in one file. */
#pragma once

#include "model/evidence.h"

/* The process whose lines are being read. One log may hold the output of several processes. */
struct sink_process {
    const char *source; /* its pod, stream or pid; NULL or "" if the log names none */
    unsigned restarts;
    bool exiting; /* its next dump is its last */
};

struct sink {
    /* Set by the caller. */
    struct pool *pool;
    const char *file; /* the path in the bundle; lives as long as the pool */
    struct evidence *evidence;
    unsigned skipped_shapes;     /* SHAPE_* flags for the data that the caller does not need */
    profile_kinds skipped_kinds; /* a reader may leave out the samples of these profiles, but not their kind or time */
    bool totals_only;            /* the caller needs only per-function totals (model/function_totals.h) */
    int64_t mtime;               /* the file's, to complete dates that have no year; 0 if unknown */
    struct symbolizer *symbolizer; /* the user's binaries, for stacks that are not unwound yet; may be NULL */

    /* Optional. It receives the log's lines in place of `evidence`, and returns false to stop reading. */
    bool (*on_line)(void *context, const struct log_line *line);
    void *context;

    /* Set by the reader. */
    const char *note;            /* what was left out of an undamaged file; lives as long as the pool */
    const struct format *format; /* what the file turned out to be; NULL if it is in no known format */
    struct sink_process process;
};

/* Takes ownership of `profile`. */
void sink_add_profile(struct sink *sink, struct profile *profile);
