/* Adds up perf's samples by event, stack and labels. The events, and so the sample types, are known only at the end. */
#pragma once

#include "model/profile.h"

struct perf_totals;

struct perf_totals *perf_totals_new(struct pool *pool);
void perf_totals_free(struct perf_totals *events);
DEFINE_AUTO(perf_totals, perf_totals_free)

/* `period` is negative where it is not known. False if there is no room for another event. */
bool perf_totals_add(struct perf_totals *events, string_id event, struct sample sample, int64_t period);

/* An event's sample type bears its name, and is weighed by period where there is one. Its number of samples is then a
 * second type. The default is the first event that measures the CPU. NULL if there are no samples. */
struct profile *perf_totals_profile(const struct perf_totals *events);
