/* The three EventPipe traces that run side by side in a process: which events each asks for, and its limits. */
#pragma once

#include "core/target.h"

enum dotnet_trace { DOTNET_TRACE_COUNTERS, DOTNET_TRACE_EVENTS, DOTNET_TRACE_SAMPLES, DOTNET_TRACE_COUNT };

struct trace_plan {
    const char *file, *action, *when;
    int64_t duration;
    int64_t min_period; /* the minimum time from one start to the next */
    uint64_t max_bytes;
};

/* Returns false if the selected captures do not need this trace. `is_sampled` says whether the kernel samples the
 * CPU. */
bool trace_plan_make(const struct target *target, bool is_sampled, enum dotnet_trace trace, struct trace_plan *plan);

/* Writes the command that starts the trace to `request`. */
void trace_plan_request(const struct target *target, enum dotnet_trace trace, struct buffer *request);
