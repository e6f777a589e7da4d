/* Go's text tracebacks: `goroutine?debug=2`, SIGQUIT, panics and fatal errors, alone or inside a log.
 *
 *     goroutine 7 [chan receive, 2 minutes]:          the header
 *     main.(*Cart).Add(0xc000012340, {0x1, 0x2})      a frame's call line
 *         /src/cart.go:12 +0x1d                       a frame's location line
 *     created by main.main in goroutine 1
 *
 * Each dump becomes a goroutine profile with `dump` set, and each crash becomes an event. Memory use follows the number
 * of distinct stacks. Lines such as "panic: ..." are left in the log.
 *
 *     goroutine_line.h         parses single lines
 *     goroutine_dump.c         the state machine that joins lines into goroutines
 *     goroutine_profiles.h     counts goroutines into profiles, with the addresses from goroutine_arguments.h
 *     go_crash.h               makes events of crashes; crashed_goroutine.h picks the goroutine to blame
 *     go_recovered_panic.h     panics that the program recovered from and logged
 *     go_race.h                a separate line parser, for the race detector's reports */
#pragma once

#include "formats/common/line_parser.h"

extern const struct line_parser goroutine_dump_parser;

/* The fast path for large dumps. Reads lines directly from `in` for as long as they are a dump exactly as Go prints it.
 * The result is the same as passing them to `parse_line`. `state` is the parser's. */
void goroutine_dump_read_plain(void *state, struct stream *in, int64_t time);
