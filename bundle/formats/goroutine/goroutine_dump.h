/* Go's text tracebacks: `goroutine?debug=2`, SIGQUIT, panics and fatal errors, alone or inside a log.
 * Each dump becomes a goroutine profile with `dump` set. Memory follows the distinct stacks. */
#pragma once

#include "formats/format.h"

extern const struct format goroutine_dump_format;

struct goroutine_dump;

/* `sink` is borrowed, and gets each dump once it has ended. */
struct goroutine_dump *goroutine_dump_new(struct sink *sink);
void goroutine_dump_free(struct goroutine_dump *dump);
DEFINE_AUTO(goroutine_dump, goroutine_dump_free)

/* Offers the next line of a file, with or without what journald, Docker or Kubernetes put around it, and says whether
 * it was part of a traceback. "panic: …" and the like are not: they belong in the log. Other lines cost little.
 * `time` is the line's, or else the latest before it, or 0. */
bool goroutine_dump_line(struct goroutine_dump *dump, struct bytes line, int64_t time);

/* Ends the last dump. An error says what was damaged; the rest is in the sink. */
struct error *goroutine_dump_finish(struct goroutine_dump *dump) MUST_USE;
