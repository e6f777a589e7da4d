/* Go execution traces, as runtime/trace writes them. After the header "go 1.NN trace" come batches of scheduler events
 * (a goroutine starts, blocks, is unblocked), and tables of the strings and stacks that the events refer to. Each batch
 * is from one thread or processor, so the file is not in order of time.
 *
 * The reader replays the events in order, and adds up where goroutines spent their time. The result is the profiles of
 * `go tool trace -pprof`, a few more, and some series. Individual events are not kept.
 *
 *     trace_v1.c                       decodes Go 1.11 to 1.21
 *     trace_v2.c, trace_v2_events.c    decode Go 1.22 and later: the batches, and the events in them
 *     batch_merge.h                    merges the batches into one ordered sequence of events
 *     trace_scheduler.h                follows the state of each goroutine (goroutine_table.h)
 *     trace_totals.h                   counts and times by stack, which become the profiles
 *     trace_timeline.h                 numbers over time, which become the series
 *     trace_dictionary.h               the strings and stacks
 *     trace_replay.h                   owns all of the above while one trace is read */
#pragma once

#include "formats/common/format.h"

extern const struct format go_trace_format;

/* Whether the trace ends too early. It is false for other faults, and for a version that is not supported. The events
 * are not replayed. */
bool go_trace_is_truncated(struct stream *in);
