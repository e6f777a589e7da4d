/* Accepts pprof's command lines, which name the report as an option: `-top`, `-peek=REGEX`, `-text BINARY PROFILE`. */
#pragma once

#include "commands/core/command.h"

/* Returns the command that pprof's options in `words` ask for, and rewrites `words` for it. Returns NULL if there are
 * no such options. If they name no report, the command is the shell on a terminal, as in pprof, and else top. */
const struct command *pprof_compat_command(struct arena *arena, struct string_list *words);
