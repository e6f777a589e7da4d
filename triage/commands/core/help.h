/* What --help and --version print, made from the table of commands. */
#pragma once

#include "commands/core/command.h"

/* The help of the command that has no name also lists the others, as does NULL. `all` is --help-all. */
struct error *help_show(const struct command *command, bool all) MUST_USE;

struct error *help_show_version(void) MUST_USE;
