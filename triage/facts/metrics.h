/* Looks up a target's metrics by name: a common name from metric_aliases.h, or a series' own name, which may contain
 * the wildcard *. */
#pragma once

#include "facts/facts.h"

/* Builds the index of series by name, in the facts' arena. */
struct metric_index *metrics_new(struct facts *facts);

/* The sum of all the series that match. The result is cached. */
struct metric_reading metrics_read(struct facts *facts, const struct metric_query *query);

/* Like metrics_read, with no label matchers. */
struct metric_reading metrics_read_name(struct facts *facts, const char *name);

/* A quantile of what a histogram counted during the capture, or since the process started if there is only one reading.
 */
struct value metrics_quantile(struct facts *facts, const struct metric_query *query, double quantile);

typedef VEC(const struct series *) series_list;

/* The series that `name` and the query's labels match. `query` may be NULL. The caller frees the list. */
series_list metrics_match(struct facts *facts, const char *name, const struct metric_query *query);
