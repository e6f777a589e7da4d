/* The commands that judge: the one that runs when none is named, and `rules`. */
#pragma once

#include "commands/core/command.h"

extern const struct command diagnose_command, rules_command;
