/* Go's text tracebacks: `goroutine?debug=2`, SIGQUIT, panics and fatal errors, alone or inside a log.
 * Each dump becomes a goroutine profile with `dump` set, and each crash an event. Memory follows the distinct stacks.
 * "panic: ..." and the like are not taken: they belong in the log. */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser goroutine_dump_parser;

/* Takes lines straight from `in` for as long as they are a dump's, just as Go prints them. The result is that of
 * offering them, at a fraction of the cost. `state` is the parser's. */
void goroutine_dump_read_plain(void *state, struct stream *in, int64_t time);
