/* What a bundle says of why and how it was made: the lines that stand under a report's heading. */
#pragma once

#include "report/report.h"

struct report_header_line {
    const char *label;
    report_text_writer *add; /* untrusted text; nothing where the bundle has none */
};

/* It ends with a NULL label. */
extern const struct report_header_line report_header_lines[];
