/* Parses a shell line that names a view, in pprof's syntax: `top5 -cum json -runtime > top.txt`.
 *
 * A number is the row limit. A word is the view's REGEX if it takes one, and else a --focus pattern. "-word" is an
 * --ignore pattern unless it is an option. ">" names the output file. Quotes keep spaces within a word, and a
 * backslash has no special meaning. */
#pragma once

#include "commands/view/view_command.h"

struct error *shell_line_split(struct arena *arena, struct bytes line, struct string_list *words) MUST_USE;

/* Returns the view command that a line's first word names, or NULL. */
const struct command *shell_line_command(const char *word);

/* Applies the line to `settings`. Its first word names `command`. */
struct error *shell_line_apply(struct arena *arena, const struct command *command, struct string_list words,
                               struct view_settings *settings) MUST_USE;
