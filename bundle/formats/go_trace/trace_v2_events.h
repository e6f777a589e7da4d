/* The events of Go 1.22 and later. An event is its type, the ticks since the previous event, and a fixed number of
 * varint arguments. An event that moves a goroutine or a processor between threads has a sequence number, which
 * settles the order where the threads' clocks disagree. */
#pragma once

#include "formats/go_trace/batch_merge.h"

extern const struct trace_decoder trace_v2_events_decoder;
