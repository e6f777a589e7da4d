/* Looks up a target's JSON records by name and path. */
#pragma once

#include "facts/facts.h"

/* Whether the record has that name and describes the target. "system" describes the collector's host, so it matches
 * only for a local target. */
bool records_match(const struct facts *facts, const struct record *record, const char *name);

/* Why no record with that name matches. */
const char *records_missing_reason(struct facts *facts, const char *name);

/* The scalars at `path`, as text, in the latest record that has any. The path element "*" selects every item. */
struct value records_read(struct facts *facts, const char *name, const char *path);

/* The seconds between two records, by the host's monotonic clock if they have it. */
double records_seconds_between(const struct record *earlier, const struct record *later);
