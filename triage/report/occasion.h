/* What a bundle says of why and how it was made: the lines that stand under a report's heading. */
#pragma once

#include "report/report.h"

struct occasion {
    const char *label;
    report_wording *add; /* untrusted text; nothing where the bundle has none */
};

/* It ends with a NULL label. */
extern const struct occasion occasion_lines[];
