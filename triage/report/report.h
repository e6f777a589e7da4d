/* A diagnosis, written out. A new format is one function here and one row in the diagnose command. */
#pragma once

#include "engine/diagnosis.h"
#include "views/text/terminal.h"

struct report {
    const struct diagnosis *diagnosis;
    struct texts inputs;    /* as the user named them, for the commands that findings suggest */
    const char *index_link; /* the relative URL of the index that lists this report; or NULL */
};

/* A summary that fits a screen, and can be pasted into a ticket. */
void text_report_print(const struct report *report, const struct terminal *terminal);

/* For a ticket. */
void markdown_report_print(const struct report *report, const struct terminal *terminal);

/* One object on one line, as docs/report.schema.json describes it. */
void json_report_print(const struct report *report, const struct terminal *terminal);

/* One page that holds the evidence too, and needs no other file. */
void html_report_print(const struct report *report, const struct terminal *terminal);

/* Appends the shell command that shows a finding's evidence; nothing if its rule has none. */
void report_add_command(struct buffer *out, const struct report *report, const struct finding *finding);

/* Appends the shell command that would settle an insufficient verdict; nothing for any other. */
void report_add_follow_up(struct buffer *out, const struct report *report);

/* Appends `part` unless it is empty, after `separator` if `out` has grown past `start`. */
void report_add_part(struct buffer *out, size_t start, const char *separator, const char *part);

/* Appends a finding's or a change's title, after where it is if there are several targets. */
void report_add_title(struct buffer *out, const struct report *report, const struct finding *finding);

/* Appends a sentence that names up to `most` of the other targets with the same fault; nothing if there are none. */
void report_add_other_targets(struct buffer *out, const struct finding *finding, size_t most);

typedef void report_text_writer(struct buffer *out, const struct diagnosis *diagnosis);

/* As in "CRITICAL: 2 findings"; and the part after the colon alone. */
report_text_writer report_add_verdict, report_add_verdict_reason;

/* Whether an `info` finding is shown in full, as a lead: it is where there is no better answer. */
bool report_shows_leads(const struct diagnosis *diagnosis);

/* As in "3 changes since good.tar.gz"; and what could not be compared, with why. The first needs a baseline. */
report_text_writer report_add_comparison, report_add_uncompared;

/* Whether the rule compares the bundle with a baseline that was given. */
bool report_is_comparison(const struct diagnosis *diagnosis, const struct rule *rule);

/* What a change is in: "cpu", "heap", "goroutines", "metrics", "logs", "requests" or "versions". */
const char *report_topic(const struct rule *rule);

/* Appends what was captured, where and when, as in "consul 1.15.3 on node-1 · 2m from 2026-03-01 10:00 UTC". */
void report_add_heading(struct buffer *out, const struct diagnosis *diagnosis);

/* Each appends a list of topics: those that were checked and found fine, and those that could not be, with why. */
void report_add_fine(struct buffer *out, const struct diagnosis *diagnosis);
void report_add_unchecked(struct buffer *out, const struct diagnosis *diagnosis);

/* What was not checked in up to `columns`, with the step that would add the most. */
void report_add_unchecked_briefly(struct buffer *out, const struct diagnosis *diagnosis, size_t columns);

/* With an insufficient verdict, the topics that would have settled it, with why they were not checked. */
report_text_writer report_add_missing;

/* For diagnosis_make. */
name_shortener report_add_short_name;
