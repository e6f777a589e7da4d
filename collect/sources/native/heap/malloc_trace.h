/* Puts uprobes on a process's allocation functions, pairs each call with its return, and records the results in an
 * alloc_table. */
#pragma once

#include "sources/native/heap/alloc_table.h"
#include "sources/native/heap/uprobes.h"

struct malloc_trace;

/* `table` is borrowed. */
struct malloc_trace *malloc_trace_new(struct native *native, struct alloc_table *table);
void malloc_trace_free(struct malloc_trace *trace);

enum malloc_trace_stage { MALLOC_TRACE_FREE_ONLY, MALLOC_TRACE_REST };

/* Call it once for each stage, in order. `probes` must deliver its hits to malloc_trace_on_hit. */
struct error *malloc_trace_add_probes(struct uprobes *probes, pid_t pid, enum malloc_trace_stage stage) MUST_USE;
uprobes_callback malloc_trace_on_hit;

/* How many calls were seen, and how many times some were lost. */
uint64_t malloc_trace_call_count(const struct malloc_trace *trace);
uint64_t malloc_trace_gap_count(const struct malloc_trace *trace);
