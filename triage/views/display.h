/* How a view is to be shown, and the lines that views have in common. */
#pragma once

#include "parse/json.h"
#include "views/select/selection.h"
#include "views/text/terminal.h"

struct display {
    const struct terminal *terminal;
    size_t limit; /* of rows or groups; 0: none */
    bool full_names;
};

/* How many of `count` to show. */
size_t display_rows(const struct display *display, size_t count);

/* Says how many of `count` were not shown, or that there were none. `things` is a plural. */
void display_omitted(const struct display *display, size_t count, const char *things);

/* A function's name, as it is to be shown. */
const char *display_name(const struct display *display, struct arena *arena, const char *function);

/* "window" or "snapshot". */
const char *display_span_name(const struct profile *profile);

/* Says which profile this is, how much it holds, and what else could be chosen. */
void display_heading(const struct display *display, const struct selected_profile *subject);

/* The heading's two lines, which are untrusted. */
void display_add_title(struct buffer *line, const struct selected_profile *subject);
void display_add_total(struct buffer *line, const struct selected_profile *subject);

/* "file:line", or "" for a frame with no file. */
const char *display_location(const struct display *display, struct arena *arena, const struct pool *pool,
                             const struct frame *frame);

/* Output for programs may end on a terminal too, so its control characters are written as escapes. */

/* "# type unit total". */
void display_tsv_heading(const struct display *display, const struct selected_profile *subject);

/* One line of strings with tabs between them. */
#define display_fields(display, ...) display_field_list((display), (const char *const[]){__VA_ARGS__, NULL})
void display_field_list(const struct display *display, const char *const *fields);

/* Like json_add_text. */
void display_add_json(cJSON *parent, const char *key, const char *text);

/* Adds a measured number: whole from a million, and else to six digits. It is null unless it is finite. */
void display_add_measure(cJSON *object, const char *key, double number);

/* The document on one line. */
void display_json(const struct display *display, const cJSON *document);
