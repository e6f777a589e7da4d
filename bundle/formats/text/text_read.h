/* Reads a text file in one pass. Any line may be a log entry or part of a stack. text.h lists the stages. */
#pragma once

#include "formats/common/format.h"

/* Counts of the lines that were not part of a stack. */
struct text_counts {
    uint64_t lines;
    uint64_t timed;
    uint64_t complete; /* with both a time and a level */
};

struct error *text_read(struct stream *in, struct sink *sink, struct text_counts *counts) MUST_USE;
