/* Makes events of Go's panics, fatal errors and signals. The runtime says why it stops, and then prints goroutines:
 *
 *     panic: assignment to entry in nil map
 *
 *     goroutine 7 [running]:
 *
 * Usually the first goroutine is the one that crashed. After a test's timeout, a deadlock or too many threads it is
 * chosen among all. A panic that the program recovered from has only a log line of its own making, so it is known by
 * its stack, which leads through `panic`. */
#pragma once

#include "formats/common/line_parser.h"
#include "formats/goroutine/goroutine_profiles.h"

struct go_crash;

/* Both are borrowed. */
struct go_crash *go_crash_new(struct sink *sink, struct goroutine_profiles *fold);

/* Adds what is unfinished to the sink, and frees `crash`. */
void go_crash_close(struct go_crash *crash);

/* Whether it is what the runtime says before a dump: "panic: ...", "fatal error: ..." or "SIGQUIT: quit". */
bool go_crash_is_preamble(struct bytes message);

/* Whether a preamble has been read, and no goroutine since. */
bool go_crash_is_pending(const struct go_crash *crash);

/* Whether no line matters but one that mentions a crash. */
bool go_crash_is_idle(const struct go_crash *crash);

/* Takes each line that is not blank and no part of a goroutine. */
void go_crash_read_line(struct go_crash *crash, const struct text_line *line);

/* Call it at each header, after the goroutine before has been added. */
void go_crash_begin_goroutine(struct go_crash *crash);

/* Returns whether the goroutine is that of a recovered panic, and so starts a dump. */
bool go_crash_add_goroutine(struct go_crash *crash, const struct parsed_goroutine *goroutine);

void go_crash_end_dump(struct go_crash *crash);
