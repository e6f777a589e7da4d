/* Builds the JSON document that the HTML page draws from.
 *
 * html_report.c puts the document together and packs it into the page. Each other file adds one part for each target.
 * web/src/data.ts describes every key, and must change with this folder. The page sums stacks itself, because what it
 * shows depends on the reader's choices. The MAX_PAGE_ limits bound its size. */
#pragma once

#include "base/interner.h"
#include "facts/facts.h"
#include "parse/json.h"

/* The state that the parts share. Each function is listed once in three parallel arrays, and referred to by index. */
struct html_data {
    const struct bundle *bundle;
    struct facts *facts;             /* of the current target */
    struct interner *function_names; /* a name's id is its index in the arrays */
    VEC(uint32_t) positions;         /* by function id in the current pool: the index plus 1, or 0 */
    cJSON *names, *short_names, *roles;
};

/* Switches to another target's facts, which are borrowed. Pass NULL at the end. */
void html_data_set_facts(struct html_data *data, struct facts *facts);

/* Returns the function's index in the arrays, and adds it if it is new. */
uint32_t html_data_function(struct html_data *data, function_id function);

/* Returns the index of the pseudo-function that replaces pruned frames. */
uint32_t html_data_pruned(struct html_data *data);

/* Divides a limit among the bundle's targets. The result is at least `minimum`. */
size_t html_data_target_quota(const struct html_data *data, size_t limit, size_t minimum);

/* For keeping `kept` of `count` items at even steps, including the first and the last: returns the `index`th one. */
size_t html_data_sample_index(size_t index, size_t kept, size_t count);

/* Converts to seconds since 1970, rounded to the millisecond. An unknown time, 0, stays 0. */
double html_data_time(int64_t time);

/* These build a JSON array of numbers as text, which takes a tenth of the memory of cJSON's nodes. Finishing adds it to
 * the object `parent` under `key`, or to the array `parent` if `key` is NULL, and empties `list`. */
void html_data_push(struct buffer *list, double number);
void html_data_finish_list(cJSON *parent, const char *key, struct buffer *list);

/* Each adds one part to the current target's object. */
void html_profiles_add(struct html_data *data, cJSON *target);
void html_goroutines_add(struct html_data *data, cJSON *target);
void html_timelines_add(struct html_data *data, cJSON *target);
void html_logs_add(struct html_data *data, cJSON *target);
