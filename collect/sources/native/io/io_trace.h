/* The io folder profiles disk I/O. io_profile.c is the source, and decides when to trace. This file does the
 * tracing: it records reads, writes and syncs of files with their stacks, from the tracepoints at system call entry
 * and exit. */
#pragma once

#include "sources/native/interval_profile.h"

/* The sample types that the profile must have, in this order. */
enum { IO_TRACE_CALLS, IO_TRACE_TIME, IO_TRACE_BYTES, IO_TRACE_TYPES };

#define IO_TRACE_OPERATION "operation" /* a label: "read", "write" or "sync" */

struct io_trace;

/* Traces one call in every `period`, and scales it up by that. Calls are timed only with a period of 1. `interval`
 * is borrowed. */
struct error *io_trace_open(struct interval_profile *interval, uint64_t period, struct io_trace **out) MUST_USE;

/* Accepts NULL. */
void io_trace_free(struct io_trace *trace);

/* Adds the calls so far to the profile. Returns false if there were too many, and tracing has stopped. */
bool io_trace_drain(struct io_trace *trace);
