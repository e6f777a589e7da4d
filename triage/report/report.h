/* Writes a diagnosis as text, Markdown, JSON or HTML.
 *
 * Each format is one function here, and one row in commands/diagnose/diagnose_command.c. The formats share their
 * sentences through report_phrases.h and report_header.h, and the "At a glance" section through overview.h.
 *
 *     html/    the HTML report, which packs the evidence into the page that web/ builds
 *     index/   the summary of a batch of bundles, grouped by cause
 *     rules/   the output of `rules list` and `rules explain` */
#pragma once

#include "engine/diagnosis.h"
#include "views/text/terminal.h"

struct report {
    const struct diagnosis *diagnosis;
    struct texts inputs;    /* as the user typed them, for the commands that findings suggest */
    const char *index_link; /* the relative URL of the index that lists this report, or NULL */
};

/* A summary that fits on one screen. */
void text_report_print(const struct report *report, const struct terminal *terminal);

/* A longer report for a ticket. */
void markdown_report_print(const struct report *report, const struct terminal *terminal);

/* One object on one line, as described in docs/report.schema.json. */
void json_report_print(const struct report *report, const struct terminal *terminal);

/* One self-contained page, which also holds the evidence. */
void html_report_print(const struct report *report, const struct terminal *terminal);

/* Appends a function's name in the short form that reports use. Pass it to the diagnosis. */
name_shortener report_add_short_name;
