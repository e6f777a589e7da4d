/* Measures blocked time exactly. It records a thread's stack when the thread is switched out, and the time until it
 * is switched in again. */
#pragma once

#include "sources/native/interval_profile.h"
#include "sources/native/offcpu/proc_thread.h"

struct switch_trace;

/* Returns 0, or the errno of perf_event_open. `interval` is borrowed. */
int switch_trace_open(struct interval_profile *interval, struct switch_trace **out);
void switch_trace_free(struct switch_trace *trace);

/* Adds a thread that was already blocked when tracing began. */
void switch_trace_add_blocked(struct switch_trace *trace, pid_t tid, struct sample sample, int64_t since);

/* Processes the switches so far, so that an overrun is noticed soon. */
void switch_trace_drain(struct switch_trace *trace);

/* Whether tracing has ended because there were too many switches to follow. */
bool switch_trace_is_overrun(const struct switch_trace *trace);

/* Adds all waits to the profile, including unfinished ones. Returns the time up to which the profile is complete. */
int64_t switch_trace_flush(struct switch_trace *trace);
