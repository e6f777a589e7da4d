/* The interface that every reader implements. This folder is the lowest layer of formats/, and knows no reader.
 *
 *     sink.h            where a reader puts what it finds
 *     line_parser.h     the interface for stacks and crashes that appear among the lines of a log
 *     event_builder.h   collects the lines of one crash into an event
 *     profile_text.h    line reading and symbol parsing for text profiles
 *     json_stream.h     reads the values of a JSON file one at a time
 *     text_scan.h       finds the end of a quoted string, and the like
 *     label.h           constructors for labels
 *     unknown_format.h  describes a file that no reader accepts */
#pragma once

#include "formats/common/sink.h"
#include "io/stream.h"

/* How much of a file a format sees when it bids. */
enum { FORMAT_HEAD_BYTES = 16 << 10 };

/* How confident a format is that a file is its own. Values in between break ties. */
enum { BID_NO = 0, BID_LAST_RESORT = 1, BID_WEAK = 10, BID_LIKELY = 50, BID_CERTAIN = 100 };

struct format {
    const char *name;
    /* `head` is the first FORMAT_HEAD_BYTES of the file, or all of a shorter file. */
    int (*bid)(struct bytes head);
    /* Whatever reached the sink before an error is still used. The error does not name the file. */
    struct error *(*read)(struct stream *in, struct sink *sink);
    /* The SHAPE_* flags that it can produce; 0 means SHAPE_PROFILES. A file is not read if all of them are skipped. */
    unsigned shapes;
    /* The sink's symbolizer is not thread-safe, so such a format is always read on the loader's own thread. */
    bool uses_symbolizer;
};

static inline unsigned format_shapes(const struct format *format) {
    return format->shapes ? format->shapes : SHAPE_PROFILES;
}

/* The part of `in` that formats bid on. It stays in the stream. */
static inline struct bytes format_peek_head(struct stream *in) {
    return bytes_prefix(stream_peek(in, FORMAT_HEAD_BYTES), FORMAT_HEAD_BYTES);
}
