/* Reads a text file once, by lines. Any line may be a log entry or a part of a stack.
 *
 *     splitter -> log_parser -> window (prefixes, order) -> unescape -> line parsers, by source
 *                                                                    `-> the log, if no parser takes the line */
#pragma once

#include "formats/common/format.h"

/* Of the lines that were no part of a stack. */
struct text_counts {
    uint64_t lines;
    uint64_t timed;
    uint64_t complete; /* with both a time and a level */
};

struct error *text_read(struct stream *in, struct sink *sink, struct text_counts *counts) MUST_USE;
