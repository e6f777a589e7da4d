/* The trace format of Go 1.22 and later. A trace is a sequence of generations of about a second each. A generation ends
 * with its own strings and stacks, so only one at a time is held in memory. A flight recorder's snapshot is the last
 * few generations. */
#pragma once

#include "formats/go_trace/trace_replay.h"

/* Replays what follows the header. The error says what is wrong with the file, but not how much of it was used. */
struct error *trace_v2_read(struct trace_replay *replay, struct stream *in) MUST_USE;
