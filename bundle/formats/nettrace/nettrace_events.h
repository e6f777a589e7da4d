/* The runtime's own events: methods, garbage collections, allocations, exceptions, lock contention and the thread pool.
 * Later versions of an event only add fields, and a missing field reads as zero. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

void nettrace_events_handle(struct nettrace *process, struct nettrace_event *event);

/* Call it at the end of each trace. */
void nettrace_events_finish(struct nettrace *process);
