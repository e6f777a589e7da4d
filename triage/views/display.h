/* Views compute and print one aspect of a bundle. They parse no options, and print no messages.
 *
 *     text/      terminals, tables, sparklines, quantities and escaping
 *     select/    choosing a profile by kind, target and time; filters; subtracting a base
 *     profile/   the views of one profile: top, tree, list, traces, tags, flame, graph and export
 *     bundle/    the other views: goroutines, metrics, logs, requests, timeline and ls
 *
 * The last two build on this file, which builds on the first two. It has the display options that every view takes,
 * and the headings and output helpers that views share. */
#pragma once

#include "base/timestamp.h"
#include "parse/json.h"
#include "views/select/selection.h"
#include "views/text/terminal.h"

struct display {
    const struct terminal *terminal;
    size_t limit; /* the maximum number of rows or groups; 0 for none */
    bool full_names;
};

/* Returns how many of `count` rows to show. */
size_t display_rows(const struct display *display, size_t count);

/* Prints a note if only some of `count` rows were shown, or if there were none. `noun` is a plural. */
void display_omitted(const struct display *display, size_t count, const char *noun);

/* Returns a function's name, shortened unless `full_names` is set. */
const char *display_name(const struct display *display, struct arena *arena, const char *function);

/* Returns "file:line", or "" if the frame has no file. */
const char *display_location(const struct display *display, struct arena *arena, const struct pool *pool,
                             const struct frame *frame);

/* Like timestamp_format, but an unknown time, 0, gives "". */
struct timestamp_text display_time(int64_t time, enum timestamp_style style);

/* Returns "window" or "snapshot". */
const char *display_span_name(const struct profile *profile);

/* Prints which profile is shown, its total, and its other sample types. */
void display_heading(const struct display *display, const struct selected_profile *selected);

/* These append the heading's two lines, unescaped. */
void display_add_title(struct buffer *line, const struct selected_profile *selected);
void display_add_total(struct buffer *line, const struct selected_profile *selected);

/* The rest is for machine-readable output. That may also reach a terminal, so control characters are escaped. */

/* Prints "# type unit total". */
void display_tsv_heading(const struct display *display, const struct selected_profile *selected);

/* Prints one line of tab-separated strings. */
#define display_fields(display, ...) display_field_list((display), (const char *const[]){__VA_ARGS__, NULL})
void display_field_list(const struct display *display, const char *const *fields);

/* Like json_add_text, with control characters escaped. */
void display_add_json(cJSON *parent, const char *key, const char *text);

/* Adds a time in RFC 3339 form, or null if it is 0. */
void display_add_time(cJSON *parent, const char *key, int64_t time);

/* Adds a measurement, rounded to six digits, or to an integer from a million up. NaN and infinity become null. */
void display_add_measure(cJSON *object, const char *key, double number);

/* Prints the document on one line. */
void display_json(const struct display *display, const cJSON *document);
