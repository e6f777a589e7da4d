/* Blocked time to the microsecond, from a stack at each context switch and the time until the thread is back. */
#pragma once

#include "sources/native/interval_profile.h"
#include "sources/native/offcpu/proc_thread.h"

struct switch_trace;

/* Returns 0, or the errno of perf_event_open. `tally` is borrowed. */
int switch_trace_open(struct interval_profile *tally, struct switch_trace **opened);
void switch_trace_free(struct switch_trace *switches);

/* For a thread that was blocked before its switches were traced. */
void switch_trace_add_blocked(struct switch_trace *switches, pid_t tid, struct sample where, int64_t since);

/* Takes in the switches so far, so that an excess is noticed soon. */
void switch_trace_drain(struct switch_trace *switches);

/* Whether tracing has ended because there were too many switches to follow. */
bool switch_trace_is_overrun(const struct switch_trace *switches);

/* Adds all waits to the tally, also those that go on. Returns the time up to which it is then complete. */
int64_t switch_trace_flush(struct switch_trace *switches);
