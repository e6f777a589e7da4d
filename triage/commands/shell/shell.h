/* The interactive shell, modelled on pprof's. It loads one bundle once, and keeps settings from one view to the next.
 *
 * The broker reads each line, so that the sandboxed process can't forge one. Both processes parse it with
 * shell_line.h: the broker to learn which files it may open, and the shell to run it. completion.h serves the Tab key.
 */
#pragma once

#include "commands/core/command.h"

extern const struct command shell_command;
