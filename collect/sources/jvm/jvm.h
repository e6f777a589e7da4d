/* A HotSpot JVM: its counters and a thread dump at each snapshot, class histograms, and a perf map for the sampler. */
#pragma once

#include "core/target.h"

/* Sets the target's `is_jvm`, and for a JVM its `is_traced`. It sends nothing to the process. */
void jvm_detect(struct target *target);
