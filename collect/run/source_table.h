/* The table of all sources, and the calls that run each of their hooks for one target. */
#pragma once

#include "sources/source.h"

void source_table_describe(const struct target *target, struct dry_run_plan *plan);

/* The sources that are open for one target. */
struct source_set;

struct source_set *source_table_open(struct target *target);
void source_table_snapshot(struct source_set *set, size_t snapshot);
void source_table_stop(struct source_set *set);
bool source_table_is_busy(const struct source_set *set);

/* Closes the sources, and frees `set`. */
void source_table_close(struct source_set *set);
