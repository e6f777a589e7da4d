/* The `rules` command. It loads the rules, enters the sandbox, and runs one of rules_subcommands.h. */
#pragma once

#include "commands/core/command.h"

extern const struct command rules_command;
