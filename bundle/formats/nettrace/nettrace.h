/* .NET's EventPipe traces (.nettrace), versions 4 to 6. A trace is a sequence of blocks, which hold event types,
 * stacks of addresses, or events. Method names come only at the end, in the "rundown". So reading has two phases:
 *
 *   1. nettrace_read_trace sums the events by second and by stack, into nettrace_process.h.
 *      nettrace_framing.h finds the blocks, and nettrace_file.h and nettrace_metadata.h decode them.
 *      nettrace_samples.h, nettrace_events.h and nettrace_counters.h handle the three kinds of event.
 *   2. nettrace_publish names the stacks (nettrace_stacks.h, nettrace_calls.h, nettrace_name.h), and builds the
 *      profiles (nettrace_profiles.h, nettrace_cpu.h, nettrace_threads.h) and the series.
 *
 * All of the output can be stored as pprof and Prometheus text. The profiles are:
 *
 *   kind       span      sample types            labels                        from
 *   cpu        window    samples, cpu                                          samples of threads that ran
 *   wall       window    samples, wall                                         all samples
 *   thread     snapshot  threads                 tid, lock.owner, thread.still one round of samples, and contention
 *   block      window    contentions, delay                                    contention events, or else samples
 *   allocs     window    samples, alloc_space    type                          allocation ticks
 *   exception  window    exceptions              type                          exception events, without the message
 *
 * Windows are at least ten seconds long, and thread snapshots at least a second apart. The stack of a waiting thread
 * ends in a marker for the kind of wait (model/wait_marker.h).
 *
 * Series have a point each second, rounded down to a millisecond:
 *
 *   dotnet_NAME, dotnet_NAME_total          an event counter, with _ for -: a gauge, or the sum of its increments.
 *                                           Those that are not System.Runtime's have the label `provider`
 *   dotnet_processors                       always present; it marks a target as .NET
 *   dotnet_heap_after_gc_bytes              only for the seconds in which a collection ended
 *   dotnet_gc_pause_seconds_total, dotnet_gc_collections_total, dotnet_gc_full_collections_total
 *   dotnet_threadpool_starved_total         threads added because the pool's workers were blocked
 *
 * The only text from the traced program in the output is the names of its methods, types and counters. */
#pragma once

#include "formats/common/format.h"

extern const struct format nettrace_format;

/* The traces of one process. They share method names, counters and lock owners, so the samples, the events and the
 * rundown may each come in a separate trace. */
struct nettrace;

struct nettrace *nettrace_new(void);
void nettrace_free(struct nettrace *process);
DEFINE_AUTO(nettrace, nettrace_free)

/* Reads one uncompressed trace. Whatever came before an error is kept. Traces with samples must be read in order. */
struct error *nettrace_read_trace(struct nettrace *process, struct stream *in) MUST_USE;

/* The `cpu-usage` counter is a share of the processors that the runtime may use, but a trace's header has the machine's
 * count. Call this if a CPU quota, rounded up, is lower. */
void nettrace_limit_processors(struct nettrace *process, uint32_t processors);

/* Adds the profiles and series of all traces so far to `sink`, which needs `pool` and `evidence`. It may be called
 * again after more traces. It fails if method names are missing, but still publishes everything. */
struct error *nettrace_publish(struct nettrace *process, struct sink *sink) MUST_USE;

/* Rewrites a profile that the kernel sampled, so that its managed frames look as they do in a trace. Names from the
 * runtime's perf map are normalized, and bare addresses are looked up in the traces so far. */
void nettrace_symbolize_native(struct nettrace *process, struct profile *profile);
