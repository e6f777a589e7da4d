/* The events of the sample profiler. It stops all managed threads and writes a sample for each, which is one round.
 * Rounds are further apart than the header says, and more so under load, so each is weighted by the time since the
 * previous one. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

void nettrace_samples_handle(struct nettrace *process, struct nettrace_event *event);

/* Call it at the end of each trace. */
void nettrace_samples_finish(struct nettrace *process);
