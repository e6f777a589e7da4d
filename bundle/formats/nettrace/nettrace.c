#include "formats/nettrace/nettrace.h"

#include "formats/metrics/metrics.h"
#include "formats/nettrace/nettrace_profiles.h"

struct nettrace *nettrace_new(void) {
    struct nettrace *process = xcalloc(1, sizeof *process);
    process->stacks = interner_new();
    process->texts = interner_new();
    process->thread_ids = interner_new();
    process->series_keys = interner_new();
    interner_add(process->stacks, bytes_of(""));
    interner_add(process->texts, bytes_of(""));
    return process;
}

void nettrace_free(struct nettrace *process) {
    if (!process)
        return;
    vec_each(trace, &process->traces)
        vec_free(&trace->sums);
    vec_each(series, &process->series)
        vec_free(&series->points);
    vec_each(round, &process->rounds)
        vec_free(&round->positions);
    for (size_t i = 0; i < COUNT_OF(process->scratch); i++)
        buffer_free(&process->scratch[i]);
    interner_free(process->stacks);
    interner_free(process->texts);
    interner_free(process->thread_ids);
    interner_free(process->series_keys);
    vec_free(&process->methods);
    vec_free(&process->traces);
    vec_free(&process->threads);
    vec_free(&process->waits);
    vec_free(&process->series);
    vec_free(&process->rounds);
    free(process);
}

void nettrace_limit_processors(struct nettrace *process, uint32_t processors) {
    process->max_processors = processors;
}

struct nettrace_reader {
    struct nettrace *process;
    struct nettrace_file file;
};

static void handle_event(void *context, struct nettrace_event *event) {
    const struct nettrace_reader *reading = context;
    struct nettrace *process = reading->process;
    struct nettrace_trace *trace = vec_last(&process->traces);
    enum nettrace_provider provider = event->type->provider;
    process->pointer_size = reading->file.pointer_size;
    trace->start = reading->file.start;
    trace->end = MAX(trace->end, provider == NETTRACE_RUNDOWN ? trace->start : event->time);
    trace->has_runtime_events |= provider == NETTRACE_RUNTIME;
    trace->has_rundown |= provider == NETTRACE_RUNDOWN;
    trace->has_counters |= provider == NETTRACE_COUNTERS;
    if (provider == NETTRACE_SAMPLER)
        nettrace_samples_handle(process, event);
    else if (provider == NETTRACE_COUNTERS)
        nettrace_counters_handle(process, event);
    else
        nettrace_events_handle(process, event);
}

struct error *nettrace_read_trace(struct nettrace *process, struct stream *in) {
    AUTO(interner) keys = interner_new();
    struct nettrace_reader reading = {process,
                                      {.in = in,
                                       .stacks = process->stacks,
                                       .memory_used = &process->memory_used,
                                       .on_event = handle_event,
                                       .context = &reading}};
    vec_push(&process->traces, (struct nettrace_trace){.keys = keys});
    struct error *err = nettrace_file_read(&reading.file);
    nettrace_samples_finish(process);
    nettrace_events_finish(process);
    vec_last(&process->traces)->keys = NULL;
    /* Not every runtime marks the end of its rundown. */
    process->has_rundown |= vec_last(&process->traces)->has_rundown && !err;
    process->traces.count -= vec_last(&process->traces)->start == 0;
    process->processors = MAX(process->processors, reading.file.processors);
    return err;
}

struct error *nettrace_publish(struct nettrace *process, struct sink *sink) {
    AUTO(nettrace_stacks) stacks = nettrace_stacks_new(process, sink->pool);
    nettrace_counters_publish(process, sink);
    if (!(sink->skipped_shapes & SHAPE_PROFILES))
        nettrace_profiles_publish(process, stacks, sink);
    if (nettrace_stacks_has_missing_names(stacks))
        return error_new("methods lack their names, which a trace lists only at its end, in the rundown; "
                         "stop the trace before the process is killed, and leave the rundown on");
    return metrics_finish(sink, NULL);
}

void nettrace_symbolize_native(struct nettrace *process, struct profile *profile) {
    AUTO(nettrace_stacks) stacks = nettrace_stacks_new(process, profile->pool);
    vec_each(sample, &profile->samples)
        sample->stack = nettrace_stacks_from_native(stacks, sample->stack);
    profile_compact(profile);
}

static bool is_netperf(struct bytes head) {
    return bytes_starts_with(bytes_skip(head, 4), "!FastSerialization.1");
}

static int nettrace_bid(struct bytes head) {
    bool has_magic = bytes_consume(&head, "Nettrace") && head.length > 1 && head.data[1] == '\0';
    return has_magic || is_netperf(head) ? BID_CERTAIN : BID_NO;
}

static struct error *nettrace_read(struct stream *in, struct sink *sink) {
    if (is_netperf(stream_peek(in, FORMAT_HEAD_BYTES)))
        return error_new("it is in the netperf format of .NET Core 2, which is not supported; open it with PerfView");
    AUTO(nettrace) process = nettrace_new();
    AUTO(error) damage = nettrace_read_trace(process, in);
    AUTO(error) nameless = nettrace_publish(process, sink);
    if (damage && process->traces.count) {
        const struct nettrace_trace *trace = process->traces.items;
        return error_new("%s, so its first %.1fs were used%s%s", error_message(damage),
                         timestamp_seconds(trace->end - trace->start), nameless ? "; " : "",
                         nameless ? error_message(nameless) : "");
    }
    if (!(sink->skipped_shapes & SHAPE_PROFILES) && sink->evidence->profiles.count == 0)
        sink->note = "a .NET trace with no samples, and no allocation, contention or exception events";
    return damage ? TAKE(damage) : TAKE(nameless);
}

const struct format nettrace_format = {
    .name = "nettrace", .bid = nettrace_bid, .read = nettrace_read, .shapes = SHAPE_PROFILES | SHAPE_SERIES};
