/* Prints --help and --version. */
#pragma once

#include "commands/core/command.h"

/* Prints the help of `command`, unless it is NULL, and then lists `other_commands`. `all` is --help-all. */
struct error *help_show(const struct command *command, struct string_list other_commands, bool all) MUST_USE;

struct error *help_show_version(void) MUST_USE;
