/* The document that the HTML page draws from. web/src/data.ts describes each key, and the two change together.
 * The page adds stacks up by itself, because what it shows depends on the reader's choices. */
#pragma once

#include "base/interner.h"
#include "facts/facts.h"
#include "parse/json.h"

/* What the parts of the document share. Its tables list each function once, and all else refers to them by position. */
struct html_data {
    const struct bundle *bundle;
    struct facts *facts;             /* of the target that is being written */
    struct interner *function_names; /* the names of the functions that are listed */
    VEC(uint32_t) positions;         /* from 1, by the ids in the pool of `facts` */
    cJSON *names, *short_names, *roles;
};

/* Makes `facts`, which are borrowed, the ones that are being written. NULL ends the writing. */
void html_data_set_facts(struct html_data *data, struct facts *facts);

/* The function's position in the tables, to which it is added if it is new. */
uint32_t html_data_function(struct html_data *data, function_id function);

/* The position of the function that stands for the frames that were left out. */
uint32_t html_data_pruned(struct html_data *data);

/* One target's part of what a page may hold, and at least `least`. */
size_t html_data_target_quota(const struct html_data *data, size_t limit, size_t least);

/* The position of the `index`th of `kept` things that are spread over `count`, the first and last among them. */
size_t html_data_sample_index(size_t index, size_t kept, size_t count);

/* In seconds since 1970, to the millisecond. 0 stays unknown. */
double html_data_time(int64_t time);

/* A long array of numbers is written as text, at a tenth of the memory. Finishing adds it to `parent` as
 * json_add_text would, and leaves `list` empty. */
void html_data_push(struct buffer *list, double number);
void html_data_finish_list(cJSON *parent, const char *key, struct buffer *list);

/* Each adds one part to the object of the target that `data->facts` are about. */
void html_profiles_add(struct html_data *data, cJSON *target);
void html_goroutines_add(struct html_data *data, cJSON *target);
void html_timelines_add(struct html_data *data, cJSON *target);
void html_logs_add(struct html_data *data, cJSON *target);
