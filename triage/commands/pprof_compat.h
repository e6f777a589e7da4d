/* pprof's way of naming a view, as an option: `-top`, `-peek=REGEX`, `-text BINARY PROFILE`. */
#pragma once

#include "commands/core/command.h"

/* Our command for one of pprof's reports, such as "text" or "proto", or NULL. */
const struct command *pprof_compat_report(struct bytes name);

/* The command that pprof's options among `words` ask for, with `words` rewritten for it; or NULL if there are none.
 * With such options and no report it is the shell, as in pprof, or top where nobody is there to type. */
const struct command *pprof_compat_command(struct arena *arena, struct string_list *words);

/* Each report's name in turn, then NULL. */
const char *pprof_compat_name(size_t index);
