/* Makes events of Go's panics, fatal errors and signals. The runtime prints a preamble, and then goroutines:
 *
 *     panic: assignment to entry in nil map
 *
 *     goroutine 7 [running]:
 *
 * Usually the first goroutine is the one that crashed. After a test timeout, a deadlock or thread exhaustion, all are
 * ranked and the best is chosen. A panic that the program recovered from has no preamble, only the program's own log
 * line, so it is recognized by a stack that passes through `panic`. */
#pragma once

#include "formats/common/line_parser.h"
#include "formats/goroutine/goroutine_profiles.h"

struct go_crash;

/* Both are borrowed. */
struct go_crash *go_crash_new(struct sink *sink, struct goroutine_profiles *profiles);

/* Adds what is unfinished to the sink, and frees `crash`. */
void go_crash_close(struct go_crash *crash);

/* Whether it is what the runtime says before a dump: "panic: ...", "fatal error: ..." or "SIGQUIT: quit". */
bool go_crash_is_preamble(struct bytes message);

/* Whether a preamble has been read, and no goroutine since. */
bool go_crash_is_pending(const struct go_crash *crash);

/* Whether only a line that mentions a crash can change its state. */
bool go_crash_is_idle(const struct go_crash *crash);

/* Call it for each line that is not blank and not part of a goroutine. */
void go_crash_read_line(struct go_crash *crash, const struct text_line *line);

/* Call it at each header, after the goroutine before has been added. */
void go_crash_begin_goroutine(struct go_crash *crash);

/* Returns true if the goroutine shows a recovered panic, and therefore starts a new dump. */
bool go_crash_add_goroutine(struct go_crash *crash, const struct parsed_goroutine *goroutine);

void go_crash_end_dump(struct go_crash *crash);
