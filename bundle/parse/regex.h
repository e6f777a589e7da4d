/* PCRE2 regular expressions over bytes. A match gives up after LIMIT_REGEX_STEPS steps, and then counts as no match.
 * A regex holds the state of its last match, so only one thread may use it at a time. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct regex;

struct error *regex_compile(const char *pattern, struct regex **regex) MUST_USE;

/* Like regex_compile, but the regex is freed with `arena`. */
struct error *regex_compile_in(struct arena *arena, const char *pattern, struct regex **regex) MUST_USE;

/* Compiles a pattern from our own source code. It aborts if that is invalid. */
struct regex *regex_must_compile(const char *pattern);

void regex_free(struct regex *regex);
DEFINE_AUTO(regex, regex_free)

/* Lowers this regex's match limit to LIMIT_REGEX_STEPS / `divisor`. */
void regex_divide_match_limit(struct regex *regex, size_t divisor);

/* Whether any match so far has been abandoned at the limit. */
bool regex_hit_match_limit(const struct regex *regex);

/* Whether the pattern matches anywhere in `text`. */
bool regex_matches(struct regex *regex, struct bytes text);

/* Whether it matches at or after offset `from`. Lookbehind still sees the text before that. */
bool regex_search(struct regex *regex, struct bytes text, size_t from);

/* A capture group of the last match; 0 is the whole match. `data` is NULL if the group did not participate. */
struct bytes regex_group(const struct regex *regex, size_t group);

/* Appends a pattern that matches exactly `text`. */
struct buffer;
void regex_add_literal(struct buffer *out, struct bytes text);
