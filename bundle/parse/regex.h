/* Regular expressions over bytes, in PCRE2's syntax, with a cap on the work of one match.
 * One regex serves one thread at a time. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct regex;

struct error *regex_compile(const char *pattern, struct regex **regex) MUST_USE;

/* The same, for a regex that lives as long as `arena`. */
struct error *regex_compile_in(struct arena *arena, const char *pattern, struct regex **regex) MUST_USE;

/* For a pattern that is written in our own source. A mistake in it aborts. */
struct regex *regex_must_compile(const char *pattern);

void regex_free(struct regex *regex);
DEFINE_AUTO(regex, regex_free)

/* Leaves it that part of the usual cap. */
void regex_divide_match_limit(struct regex *regex, size_t parts);

/* Whether a match has ever been given up at the cap. */
bool regex_hit_match_limit(const struct regex *regex);

/* Whether the pattern is found anywhere in `text`; or at or after `from`, with look-behind seeing all of it. */
bool regex_matches(struct regex *regex, struct bytes text);
bool regex_search(struct regex *regex, struct bytes text, size_t from);

/* A group of the last match, as part of its text; 0 is the whole match. `data` is NULL if it took no part. */
struct bytes regex_group(const struct regex *regex, size_t group);

/* Appends a pattern that matches exactly `text`. */
struct buffer;
void regex_add_literal(struct buffer *out, struct bytes text);
