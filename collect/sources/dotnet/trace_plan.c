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
    {CAPTURE_CPU, LOADER | JIT}, /* names what is compiled meanwhile, should the rundown never come */
    {CAPTURE_HEAP, GC},
    {CAPTURE_BLOCK, CONTENTION},
    {CAPTURE_THREAD, CONTENTION | THREADING},
    {CAPTURE_EXCEPTION, EXCEPTION},
};

static uint64_t event_keywords(const struct target *target) {
    uint64_t keywords = 0;
    for (size_t i = 0; i < COUNT_OF(wanted_events); i++)
        keywords |= target_wants(target, wanted_events[i].capture) ? wanted_events[i].keywords : 0;
    return keywords;
}

/* The sampler stops every thread for each sample, so it runs for a small part of the time. Where the kernel samples
 * the CPU, a burst only shows where threads wait; and if that is not wanted, it is for its rundown alone. */
static int64_t burst_length(const struct target *target, bool is_sampled, int64_t pace) {
    enum { PARTS_FOR_CPU = 24, PARTS_FOR_THREADS = 60 };
    if (is_sampled && !target_wants(target, CAPTURE_THREAD) && !target_wants(target, CAPTURE_TRACE))
        return 0;
    int64_t parts = is_sampled ? PARTS_FOR_THREADS : PARTS_FOR_CPU;
    int64_t usual = MIN(MAX(MAX(pace, target->context->schedule.interval) / parts, 250 * MILLISECOND), 2 * SECOND);
    return target->context->options->trace_duration ? target->context->options->trace_duration : usual;
}

/* Each start costs a rundown, so a short --interval brings no more of them than four, or one in 30s. */
bool trace_plan_make(const struct target *target, bool is_sampled, enum dotnet_trace track, struct trace_plan *plan) {
    int64_t whole = target->context->schedule.duration, pace = MIN(whole / 4, 30 * SECOND);
    if (track == DOTNET_TRACE_COUNTERS) {
        *plan = (struct trace_plan){"counters.nettrace",    "trace the runtime's counters", "throughout", whole, pace,
                                    MAX_DOTNET_EVENTS_BYTES};
        return target_wants(target, CAPTURE_METRICS) || target_wants(target, CAPTURE_CPU);
    }
    if (track == DOTNET_TRACE_EVENTS) {
        *plan = (struct trace_plan){"events.nettrace",      "trace the runtime's events", "throughout", whole, pace,
                                    MAX_DOTNET_EVENTS_BYTES};
        return event_keywords(target);
    }
    *plan = (struct trace_plan){
        "samples.nettrace",    "sample managed stacks", "in short bursts", burst_length(target, is_sampled, pace), pace,
        MAX_DOTNET_BURST_BYTES};
    return target_wants(target, CAPTURE_CPU) || target_wants(target, CAPTURE_THREAD) ||
           target_wants(target, CAPTURE_TRACE);
}

void trace_plan_request(const struct target *target, enum dotnet_trace track, struct buffer *request) {
    const struct ipc_provider providers[DOTNET_TRACE_COUNT] = {
        [DOTNET_TRACE_COUNTERS] = {"System.Runtime", "EventCounterIntervalSec=1", 0, INFORMATIONAL},
        [DOTNET_TRACE_EVENTS] = {RUNTIME, NULL, event_keywords(target), VERBOSE}, /* as allocation ticks need */
        [DOTNET_TRACE_SAMPLES] = {"Microsoft-DotNETCore-SampleProfiler", NULL, 0, INFORMATIONAL},
    };
    ipc_request_trace(request, &providers[track], 1, track != DOTNET_TRACE_COUNTERS);
}
