/* A HotSpot JVM: its counters and a thread dump at each snapshot, class histograms, and a perf map for the sampler. */
#pragma once

#include "core/target.h"

/* Whether the runtime in the process can be asked for its threads' stacks. */
bool jvm_can_attach(pid_t pid);
