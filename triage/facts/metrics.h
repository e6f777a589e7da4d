/* A target's series by name. A name is one of the glossary's common names, or a series' own, perhaps with * in it. */
#pragma once

#include "facts/facts.h"

/* The index, in the facts' arena. */
struct metric_index *metrics_new(struct facts *facts);

struct metric_reading metrics_read(struct facts *facts, const struct metric_query *query);

/* The same for a name alone. */
struct metric_reading metrics_read_name(struct facts *facts, const char *name);

/* Of what a histogram counted during the capture, or since the start where there is one reading. */
struct value metrics_quantile(struct facts *facts, const struct metric_query *query, double quantile);

typedef VEC(const struct series *) series_list;

/* The series that `name` and the query's labels match. `query` may be NULL. The caller frees the list. */
series_list metrics_match(struct facts *facts, const char *name, const struct metric_query *query);
