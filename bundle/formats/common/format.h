/* The table of file formats. Each looks at a file's first bytes and bids, and the highest bidder reads it. */
#pragma once

#include "io/stream.h"
#include "model/evidence.h"

/* The process whose lines are being read, where a log may hold those of several. */
struct sink_process {
    const char *source; /* its pod, stream or pid; NULL or "" if the log names none */
    unsigned restarts;
    bool exiting; /* the next dump is its last */
};

/* Where a reader puts what it finds in one file. */
struct sink {
    struct pool *pool;
    const char *file; /* its path in the bundle; lives as long as the pool */
    struct evidence *evidence;
    unsigned skipped_shapes; /* the shapes that nobody will look at */
    bool totals_only;        /* nobody needs more of a profile than model/function_totals.h keeps */
    int64_t mtime;           /* when the file was last written, for dates that lack a year; 0: unknown */
    const char *note; /* from the reader: what it left out although nothing was damaged; lives as long as the pool */
    struct symbolizer *symbolizer; /* the user's binaries, for stacks that have yet to be unwound; or NULL */
    const struct format *format;   /* a reader may set it to what the file turned out to be; NULL: nothing known */
    struct sink_process process;

    /* If set, it gets a log's lines in place of `evidence`, until it returns false. */
    bool (*on_line)(void *context, const struct log_line *line);
    void *context;
};

/* Takes `profile` over. */
void sink_add_profile(struct sink *sink, struct profile *profile);

enum { BID_NO = 0, BID_LAST_RESORT = 1, BID_WEAK = 10, BID_LIKELY = 50, BID_CERTAIN = 100 };

struct format {
    const char *name;
    /* How sure it is, from the first FORMAT_HEAD_BYTES, or from the whole of a shorter file. */
    int (*bid)(struct bytes head);
    /* What was put in the sink before an error is still used. The error does not name the file. */
    struct error *(*read)(struct stream *in, struct sink *sink);
    /* What it can give. The file is not read if all of that is skipped. 0 stands for SHAPE_PROFILES. */
    unsigned shapes;
};

static inline unsigned format_shapes(const struct format *format) {
    return format->shapes ? format->shapes : SHAPE_PROFILES;
}

enum { FORMAT_HEAD_BYTES = 16 << 10 };

/* Reads `in`, which is no longer compressed, and says which format that was. If none knew it, that is NULL and the
 * sink's note says what it seems to be. Formats see text as UTF-8, with no byte-order mark and with LF line ends. */
struct error *format_read(struct stream *in, struct sink *sink, const struct format **format) MUST_USE;
