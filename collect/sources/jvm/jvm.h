/* The jvm folder collects from a HotSpot JVM: its counters and a thread dump at each snapshot, class histograms, and
 * a perf map for the native sampler.
 *
 * jvm.c is the source, and limits how long its requests pause the JVM. jvm_counters reads the hsperfdata file.
 * jvm_attach opens the attach socket, jvm_request sends one command on it, and jvm_histogram parses a class
 * histogram. */
#pragma once

#include "core/target.h"

/* Whether the runtime in the process can be asked for its threads' stacks. */
bool jvm_can_attach(pid_t pid);
