/* Thread snapshots of a .NET process. Each is one round of samples, with the lock owners from the contention events. */
#pragma once

#include "formats/nettrace/nettrace_stacks.h"

void nettrace_threads_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink);
