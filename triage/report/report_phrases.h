/* The sentences that all report formats share. Each function appends unescaped text, or nothing if it has nothing to
 * say. Those about the verdict and coverage are in verdict_text.c. */
#pragma once

#include "report/report.h"

typedef void report_text_writer(struct buffer *out, const struct diagnosis *diagnosis);

/* Appends `part` unless it is empty. `separator` comes first if `out` is already longer than `start`. */
void report_add_part(struct buffer *out, size_t start, const char *separator, const char *part);

/* As in "1 finding" or "2 findings". */
void report_add_count(struct buffer *out, size_t count, const char *noun);

/* What was captured, where and when, as in "consul 1.15.3 on node-1 · 2m from 2026-03-01 10:00 UTC". */
report_text_writer report_add_heading;

/* As in "CRITICAL: 2 findings". The second appends only the part after the colon. */
report_text_writer report_add_verdict, report_add_verdict_reason;

/* The title of a finding or a change. If the bundle has several targets, it starts with those that it applies to. */
void report_add_title(struct buffer *out, const struct report *report, const struct finding *finding);

/* A sentence that names up to `max_names` other targets with the same finding. */
void report_add_other_targets(struct buffer *out, const struct finding *finding, size_t max_names);

/* The shell command that shows a finding's evidence. */
void report_add_command(struct buffer *out, const struct report *report, const struct finding *finding);

/* For an insufficient verdict: the shell command that would collect enough evidence. */
void report_add_follow_up(struct buffer *out, const struct report *report);

/* Whether `info` findings are shown in full, as leads. They are if the verdict is insufficient. */
bool report_shows_leads(const struct diagnosis *diagnosis);

/* As in "3 changes since good.tar.gz". The diagnosis must have a baseline. */
report_text_writer report_add_comparison;

/* What could not be compared with the baseline, and why. */
report_text_writer report_add_uncompared;

/* Whether there is a baseline, and the rule compares with it. */
bool report_is_comparison(const struct diagnosis *diagnosis, const struct rule *rule);

/* Returns the topic of a comparison rule: "cpu", "heap", "goroutines", "metrics", "logs", "requests" or "versions". */
const char *report_topic(const struct rule *rule);

/* The topics that were checked and found fine. */
report_text_writer report_add_fine;

/* The topics that could not be checked, and why. */
report_text_writer report_add_unchecked;

/* Their names alone, in at most `columns`, and the next step that would cover the most of them. */
void report_add_unchecked_briefly(struct buffer *out, const struct diagnosis *diagnosis, size_t columns);

/* For an insufficient verdict: the topics that it lacks, and why they could not be checked. */
report_text_writer report_add_missing;
