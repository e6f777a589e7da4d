/* Corrects Go's heap profiles for their lag.
 *
 * A heap profile shows the heap as of a past garbage collection. A leaking heap is collected each time it doubles, so
 * its profile may show only a quarter of it. cprof-debug writes each profile's age, and the heap's current totals, to
 * memstats.json. With those:
 *
 * 1. Each profile is moved back to the time that it describes, and repeats are dropped. These are the observations.
 * 2. If the last profile is stale, or fewer than three observations fall within the capture, each stale snapshot is
 *    replaced by an estimate: a linear extrapolation of each stack from the last observations, capped by the heap
 *    that was allocated at that snapshot. This is done only if the totals show that the trend still holds: the service
 *    allocates about as fast as it did then, and the heap still retains it.
 * 3. Observations from before the capture are dropped, because they may date from the process's start. The latest one
 *    is kept if it is the only one, or the third that a trend needs.
 *
 * Example: profiles taken at 0s and 30s show 64 and 128 MiB, as of -17s and -4s. The service allocates 5 MiB/s, and has
 * 150 and 300 MiB allocated. The estimates are 148 and 295 MiB. */
#pragma once

#include "facts/facts.h"

/* Replaces the profiles, which must be sorted by time, with copies in the facts' arena. Returns how many of those are
 * estimates. Without memstats.json, nothing changes. */
size_t heap_lag_correct(struct facts *facts, profile_list *profiles);
