#include "sources/dotnet/trace_plan.h"

#include "base/fixed_limits.h"
#include "sources/dotnet/ipc_protocol.h"

enum { INFORMATIONAL = 4, VERBOSE = 5 };
enum { GC = 0x1, LOADER = 0x8, JIT = 0x10, CONTENTION = 0x4000, EXCEPTION = 0x8000, THREADING = 0x10000 };

#define RUNTIME "Microsoft-Windows-DotNETRuntime"

static const struct {
    enum capture capture;
    uint64_t keywords;
} wanted_events[] = {
    {CAPTURE_CPU, LOADER | JIT}, /* names new methods even if the rundown never comes */
    {CAPTURE_HEAP, GC},
    {CAPTURE_BLOCK, CONTENTION},
    {CAPTURE_THREAD, CONTENTION | THREADING},
    {CAPTURE_EXCEPTION, EXCEPTION},
};

static uint64_t event_keywords(const struct target *target) {
    uint64_t keywords = 0;
    for (size_t i = 0; i < COUNT_OF(wanted_events); i++)
        if (target_wants(target, wanted_events[i].capture))
            keywords |= wanted_events[i].keywords;
    return keywords;
}

/* The runtime's sampler suspends every thread for each sample, so it runs for a small part of the time. If the kernel
 * samples the CPU, a burst only shows where threads wait. If that is not wanted either, only its rundown is needed. */
static int64_t burst_duration(const struct target *target, bool is_sampled, int64_t min_period) {
    enum { PARTS_FOR_CPU = 24, PARTS_FOR_THREADS = 60 };
    const struct run_context *ctx = target->context;
    if (is_sampled && !target_wants(target, CAPTURE_THREAD) && !target_wants(target, CAPTURE_TRACE))
        return 0;
    if (ctx->options->trace_duration)
        return ctx->options->trace_duration;
    int64_t parts = is_sampled ? PARTS_FOR_THREADS : PARTS_FOR_CPU;
    int64_t duration = MAX(min_period, ctx->schedule.interval) / parts;
    return MIN(MAX(duration, 250 * MILLISECOND), 2 * SECOND);
}

bool trace_plan_make(const struct target *target, bool is_sampled, enum dotnet_trace trace, struct trace_plan *plan) {
    /* Each start costs a rundown. So even with a short --interval, there are at most four, or one every 30 s. */
    int64_t run_duration = target->context->schedule.duration;
    *plan = (struct trace_plan){.when = "throughout",
                                .duration = run_duration,
                                .min_period = MIN(run_duration / 4, 30 * SECOND),
                                .max_bytes = MAX_DOTNET_EVENTS_BYTES};
    if (trace == DOTNET_TRACE_COUNTERS) {
        plan->file = "counters.nettrace";
        plan->action = "trace the runtime's counters";
        return target_wants(target, CAPTURE_METRICS) || target_wants(target, CAPTURE_CPU);
    }
    if (trace == DOTNET_TRACE_EVENTS) {
        plan->file = "events.nettrace";
        plan->action = "trace the runtime's events";
        return event_keywords(target) != 0;
    }
    plan->file = "samples.nettrace";
    plan->action = "sample managed stacks";
    plan->when = "in short bursts";
    plan->duration = burst_duration(target, is_sampled, plan->min_period);
    plan->max_bytes = MAX_DOTNET_BURST_BYTES;
    return target_wants(target, CAPTURE_CPU) || target_wants(target, CAPTURE_THREAD) ||
           target_wants(target, CAPTURE_TRACE);
}

void trace_plan_request(const struct target *target, enum dotnet_trace trace, struct buffer *request) {
    const struct ipc_provider providers[DOTNET_TRACE_COUNT] = {
        [DOTNET_TRACE_COUNTERS] = {"System.Runtime", "EventCounterIntervalSec=1", 0, INFORMATIONAL},
        [DOTNET_TRACE_EVENTS] = {RUNTIME, NULL, event_keywords(target), VERBOSE}, /* as allocation ticks need */
        [DOTNET_TRACE_SAMPLES] = {"Microsoft-DotNETCore-SampleProfiler", NULL, 0, INFORMATIONAL},
    };
    ipc_request_trace(request, &providers[trace], 1, trace != DOTNET_TRACE_COUNTERS);
}
