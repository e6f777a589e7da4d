/* Probes a process's allocation functions, pairs each call with its return, and enters the outcome in a ledger. */
#pragma once

#include "sources/native/heap/alloc_table.h"
#include "sources/native/heap/uprobes.h"

struct malloc_trace;

/* `ledger` is borrowed. */
struct malloc_trace *malloc_trace_new(struct native *native, struct alloc_table *ledger);
void malloc_trace_free(struct malloc_trace *calls);

enum malloc_trace_stage { MALLOC_TRACE_FREE_ONLY, MALLOC_TRACE_REST };

/* Probes free first and then the others. `probes` hands its hits to malloc_trace_on_hit. */
struct error *malloc_trace_add_probes(struct uprobes *probes, pid_t pid, enum malloc_trace_stage part) MUST_USE;
uprobes_callback malloc_trace_on_hit;

/* The calls that were seen, and how often some were lost. */
uint64_t malloc_trace_call_count(const struct malloc_trace *calls);
uint64_t malloc_trace_gap_count(const struct malloc_trace *calls);
