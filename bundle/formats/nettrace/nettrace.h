/* .NET's EventPipe traces, versions 4 to 6. Everything that comes out survives pprof and Prometheus text.
 *
 *   kind       span      sample types            labels                        from
 *   cpu        window    samples, cpu                                          samples of threads that ran
 *   wall       window    samples, wall                                         all samples
 *   thread     snapshot  threads                 tid, lock.owner, thread.still one round of samples, and contention
 *   block      window    contentions, delay                                    contention events, or else samples
 *   allocs     window    samples, alloc_space    type                          allocation ticks
 *   exception  window    exceptions              type                          exception events, without the message
 *
 * A trace gives one window of each kind for every ten seconds or more, and a thread snapshot for every second or more.
 * The stack of a thread that waits ends in [lock], [condition], [sleep], [network], [disk] or [other].
 *
 * Series have a point each second, at a whole millisecond:
 *
 *   dotnet_NAME, dotnet_NAME_total          an event counter, with _ for -: a gauge, or the sum of its increments.
 *                                           Those that are not System.Runtime's have the label `provider`
 *   dotnet_processors                       always there; it marks a target as .NET
 *   dotnet_heap_after_gc_bytes              only for the seconds in which a collection ended
 *   dotnet_gc_pause_seconds_total, dotnet_gc_collections_total, dotnet_gc_full_collections_total
 *   dotnet_threadpool_starved_total         threads added because the pool's workers were blocked
 *
 * No text of the traced program comes out but the names of its methods, types and counters. */
#pragma once

#include "base/buffer.h"
#include "formats/common/format.h"

extern const struct format nettrace_format;

/* What the traces of one process hold. They share their methods' names, their counters and their locks' owners, so
 * the samples, the events and the rundown may each be a trace of its own. */
struct nettrace;

struct nettrace *nettrace_new(void);
void nettrace_free(struct nettrace *process);
DEFINE_AUTO(nettrace, nettrace_free)

/* Reads one trace, which is not compressed. What came before an error is kept. Add those with samples by time. */
struct error *nettrace_read_trace(struct nettrace *process, struct stream *in) MUST_USE;

/* The `cpu-usage` counter is a share of the processors that the runtime may use, while a trace's header has the
 * machine's. Call this where a CPU quota, rounded up, makes them fewer. */
void nettrace_limit_processors(struct nettrace *process, uint32_t processors);

/* Puts the profiles and series of all traces so far in `sink`, which needs `pool` and `evidence`. It may be called
 * again after more were added. The error says that methods lack their names; all is given even so. */
struct error *nettrace_publish(struct nettrace *process, struct sink *sink) MUST_USE;

/* Gives the managed frames in a profile that the kernel sampled the names and the order that they have in a trace.
 * Names from the runtime's perf map are rewritten, and bare addresses are looked up in the traces so far. */
void nettrace_symbolize_native(struct nettrace *process, struct profile *profile);

/* Appends a method's name as its author knows it, from the type and method that the runtime or its perf map gives:
 * "Shop.Cart+<Add>d__3" and "MoveNext" are Shop.Cart.Add, "Shop.Cart+<>c" and "<Add>b__3_1" are
 * Shop.Cart.Add.lambda1, and type arguments are left out. Frame roles go by these names. */
void nettrace_name_add(struct buffer *out, struct bytes type, struct bytes method);

/* The same, from a perf map's "void [Shop] Shop.Cart::Add(int32)[Optimized]". False if that is not its form. */
bool nettrace_name_add_from_perf_map(struct buffer *out, struct bytes mapped);
