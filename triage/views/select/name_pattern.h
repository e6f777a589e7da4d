/* Matches function names against what the user typed. That is a regular expression, or a literal part of a name such
 * as "(*Server).Serve", or a shortened name as the views print it. */
#pragma once

#include "base/error.h"
#include "model/pool.h"

struct name_pattern;

/* The pattern lives in `arena`. NULL `text` gives a NULL pattern. It is an error if the text is neither a valid regular
 * expression nor part of a function name in the pool. */
struct error *name_pattern_compile(struct arena *arena, const struct pool *pool, const char *text,
                                   struct name_pattern **pattern) MUST_USE;

bool name_pattern_matches_name(struct name_pattern *pattern, const char *name);

/* Whether the pattern matches the frame's function, source file or binary, as in pprof. Results are cached. */
bool name_pattern_matches_frame(struct name_pattern *pattern, const struct frame *frame);
