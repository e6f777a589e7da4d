/* Sums perf's samples by event, stack and labels. The events, and therefore the sample types, are known only at the
 * end. */
#pragma once

#include "model/profile.h"

struct perf_totals;

struct perf_totals *perf_totals_new(struct pool *pool);
void perf_totals_free(struct perf_totals *totals);
DEFINE_AUTO(perf_totals, perf_totals_free)

/* `period` is negative if it is unknown. Returns false if the event is new and there are too many already. */
bool perf_totals_add(struct perf_totals *totals, string_id event, struct sample sample, int64_t period);

/* Builds the profile, or returns NULL if there are no samples. Each event gets a sample type with its name. If it has
 * periods, that type holds their sum, and a second type counts the samples. The default is the first CPU event. */
struct profile *perf_totals_profile(const struct perf_totals *totals);
