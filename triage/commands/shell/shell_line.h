/* One line of the shell that names a view, in pprof's manner: `top5 -cum json -runtime > top.txt`.
 * A number is the limit, a word is the view's REGEX or else a focus, a word after one dash that is no option is
 * ignored, and ">" names the output. Quotes keep spaces in a word, and a backslash is an ordinary character. */
#pragma once

#include "commands/view/view_command.h"

struct error *shell_line_split(struct arena *arena, struct bytes line, struct string_list *words) MUST_USE;

/* The view that a line's first word names, or NULL. */
const struct command *shell_line_command(const char *word);

/* Changes `settings` as the line says. Its first word names `command`. */
struct error *shell_line_apply(struct arena *arena, const struct command *command, struct string_list words,
                               struct view_settings *settings) MUST_USE;
