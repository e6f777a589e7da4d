/* What a user types to pick functions: a regular expression, or a name pasted as it stands, such as
 * "(*Server).Serve" or one that we shortened. Each function and file is tried once. */
#pragma once

#include "base/error.h"
#include "model/pool.h"

struct name_pattern;

/* The pattern lives in `arena`. NULL `text` gives a NULL pattern. It is an error if the text is neither a regular
 * expression nor part of a name in the pool. */
struct error *name_pattern_compile(struct arena *arena, const struct pool *pool, const char *text,
                                   struct name_pattern **pattern) MUST_USE;

/* This one remembers nothing. */
bool name_pattern_matches_name(struct name_pattern *pattern, const char *name);

/* Whether it matches the frame's function, source file or binary, as in pprof. */
bool name_pattern_matches_frame(struct name_pattern *pattern, const struct frame *frame);
