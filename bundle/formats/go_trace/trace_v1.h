/* The trace format of Go 1.11 to 1.21. The first byte of an event holds its type in the low six bits, and the number of
 * its varint arguments in the high two. The clock's frequency, all stacks and the batches of idle processors are
 * written only at the end, so the whole file is held in memory. */
#pragma once

#include "formats/go_trace/trace_replay.h"

/* Replays what follows the header. The error says what is wrong with the file, but not how much of it was used. */
struct error *trace_v1_read(struct trace_replay *replay, struct stream *in) MUST_USE;
