/* A target's JSON records, as far as they are about the target. */
#pragma once

#include "facts/facts.h"

/* Whether the record has that name and may be used: the collector's own machine counts only for a local target. */
bool records_match(const struct facts *facts, const struct record *record, const char *name);

/* Why there is no such record to use. */
const char *records_missing_reason(struct facts *facts, const char *name);

/* The scalars at `path` in the latest record that has any, as texts. A step "*" takes every item. */
struct value records_read(struct facts *facts, const char *name, const char *path);

/* The seconds between two records, by the machine's steady clock where they have it. */
double records_seconds_between(const struct record *earlier, const struct record *later);
