/* The series of a .NET process: its event counters, and the counts that are derived from the runtime's events. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

/* Handles an "EventCounters" event. */
void nettrace_counters_handle(struct nettrace *process, struct nettrace_event *event);

/* Adds a derived point. For a counter, its value is the increment. */
void nettrace_counters_add(struct nettrace *process, const char *name, bool is_counter, struct point point);

void nettrace_counters_publish(struct nettrace *process, struct sink *sink);

/* Returns the mean of a gauge, or the rate per second of a counter, between two times. Returns NAN if there is no data.
 * Call nettrace_counters_publish first, which sorts the points. */
double nettrace_counters_mean(const struct nettrace *process, const char *name, int64_t start, int64_t end);
