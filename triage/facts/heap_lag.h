/* Corrects Go's heap profiles for their lag.
 *
 * A heap profile shows the heap as of a past collection. A leaking heap is collected each time that it doubles, so its
 * profile can show a quarter of it. cprof-debug writes each profile's age, and the heap's totals at that moment, to
 * memstats.json. With those:
 *
 * 1. Each profile is moved to the time that it is as of, and repeats are dropped.
 * 2. Where the last is stale, or fewer than three fall within the capture, each stale snapshot gets an estimate: the
 *    line through the last observations, for each stack, capped by the heap that was allocated then. Estimates are
 *    made only if the totals show that the line still holds: the service allocates about as fast as it did then, and
 *    the heap has gone on keeping it.
 * 3. Observations from before the capture are dropped, as they may be from the process's start. The latest stays if it
 *    is the only one, or the third that a trend needs.
 *
 * Example: profiles at 0s and 30s show 64 and 128 MiB, and are as of -17s and -4s. The service allocates 5 MiB/s, and
 * has 150 and 300 MiB allocated. The estimates are 148 and 295 MiB. */
#pragma once

#include "facts/facts.h"

/* Replaces the profiles, which are by time, with copies that live in the facts' arena. Returns how many of those are
 * estimates. Without memstats.json, nothing changes. */
size_t heap_lag_correct(struct facts *facts, profile_list *profiles);
