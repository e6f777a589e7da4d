/* The lines under a report's heading: the ticket, the note, what triggered the capture, and what was left out. */
#pragma once

#include "report/report_phrases.h"

struct report_header_line {
    const char *label;
    report_text_writer *add; /* appends nothing if the bundle has no such line */
};

/* The last entry has a NULL label. */
extern const struct report_header_line report_header_lines[];
