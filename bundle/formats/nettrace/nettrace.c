#include "formats/nettrace/nettrace.h"

#include "formats/metrics/metrics.h"
#include "formats/nettrace/nettrace_counters.h"
#include "formats/nettrace/nettrace_events.h"
#include "formats/nettrace/nettrace_framing.h"
#include "formats/nettrace/nettrace_profiles.h"
#include "formats/nettrace/nettrace_samples.h"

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
    const struct nettrace_reader *reader = context;
    struct nettrace *process = reader->process;
    struct nettrace_trace *trace = vec_last(&process->traces);
    enum nettrace_provider provider = event->type->provider;
    process->pointer_size = reader->file.pointer_size;
    trace->start = reader->file.start;
    trace->end = MAX(trace->end, provider == NETTRACE_RUNDOWN ? trace->start : event->time);
    switch (provider) {
    case NETTRACE_SAMPLER:
        nettrace_samples_handle(process, event);
        break;
    case NETTRACE_COUNTERS:
        trace->has_counters = true;
        nettrace_counters_handle(process, event);
        break;
    case NETTRACE_RUNTIME:
        trace->has_runtime_events = true;
        nettrace_events_handle(process, event);
        break;
    case NETTRACE_RUNDOWN:
        trace->has_rundown = true;
        nettrace_events_handle(process, event);
        break;
    case NETTRACE_OTHER:
        break;
    }
}

struct error *nettrace_read_trace(struct nettrace *process, struct stream *in) {
    AUTO(interner) keys = interner_new();
    struct nettrace_reader reader = {
        .process = process,
        .file = {.in = in,
                 .stacks = process->stacks,
                 .memory_used = &process->memory_used,
                 .on_event = handle_event,
                 .context = &reader},
    };
    vec_push(&process->traces, (struct nettrace_trace){.keys = keys});
    struct error *err = nettrace_framing_read(&reader.file);
    nettrace_samples_finish(process);
    nettrace_events_finish(process);

    struct nettrace_trace *trace = vec_last(&process->traces);
    trace->keys = NULL;
    if (trace->has_rundown && !err) /* not every runtime marks the end of its rundown */
        process->has_rundown = true;
    if (trace->start == 0) /* it had no events */
        process->traces.count--;
    process->processors = MAX(process->processors, reader.file.processors);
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
    AUTO(error) read_err = nettrace_read_trace(process, in);
    AUTO(error) publish_err = nettrace_publish(process, sink);
    if (read_err && process->traces.count) {
        const struct nettrace_trace *trace = process->traces.items;
        return error_new("%s, so its first %.1fs were used%s%s", error_message(read_err),
                         timestamp_seconds(trace->end - trace->start), publish_err ? "; " : "",
                         publish_err ? error_message(publish_err) : "");
    }
    if (!(sink->skipped_shapes & SHAPE_PROFILES) && sink->evidence->profiles.count == 0)
        sink->note = "a .NET trace with no samples, and no allocation, contention or exception events";
    return read_err ? TAKE(read_err) : TAKE(publish_err);
}

const struct format nettrace_format = {
    .name = "nettrace", .bid = nettrace_bid, .read = nettrace_read, .shapes = SHAPE_PROFILES | SHAPE_SERIES};
