/* The kinds of trace that are taken of a process, side by side: what each asks for, and what it may cost. */
#pragma once

#include "core/target.h"

enum dotnet_trace { DOTNET_TRACE_COUNTERS, DOTNET_TRACE_EVENTS, DOTNET_TRACE_SAMPLES, DOTNET_TRACE_COUNT };

struct trace_plan {
    const char *file, *action, *when;
    int64_t duration;
    int64_t min_period; /* the least time from one start to the next */
    uint64_t max_bytes;
};

/* False if the captures that were chosen have no use for it. */
bool trace_plan_make(const struct target *target, bool is_sampled, enum dotnet_trace track, struct trace_plan *plan);

/* Puts the command that starts it in `request`. */
void trace_plan_request(const struct target *target, enum dotnet_trace track, struct buffer *request);
