/* Reads, writes and syncs of files with their stacks, from the tracepoints at the start and end of system calls. */
#pragma once

#include "sources/native/interval_profile.h"

/* The sample types that the tally must have, in this order. */
enum { IO_TRACE_CALLS, IO_TRACE_TIME, IO_TRACE_BYTES, IO_TRACE_TYPES };

#define IO_TRACE_OPERATION "operation" /* a label: "read", "write" or "sync" */

struct io_trace;

/* Traces one call in `period`, which then stands for as many. Only with a period of 1 are calls timed.
 * `tally` is borrowed. */
struct error *io_trace_open(struct interval_profile *tally, uint64_t period, struct io_trace **opened) MUST_USE;

/* NULL is fine. */
void io_trace_free(struct io_trace *trace);

/* Adds the calls so far to the tally. False if they were too many, so that tracing has ended. */
bool io_trace_drain(struct io_trace *trace);
