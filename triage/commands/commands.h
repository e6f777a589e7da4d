/* cprof-triage's command line. Only this layer prints messages and chooses the exit status.
 *
 * Each folder includes only those listed after it:
 *
 *     shell/           the interactive shell, which runs the view commands on one loaded bundle
 *     view/            top, flame, logs and the other commands that show a part of a bundle
 *     diagnose/        the default command: the diagnosis of one bundle, or of a batch
 *     rules/           `rules list`, `check`, `test` and `explain`
 *     core/            what all commands share: their definition, input, output, help, and entering the sandbox
 *     sandbox_broker/  the process that stays outside the sandbox and opens files for it
 *
 * To add a command, define a `struct command`. List it in view/view_table.c if it is a view, and else in commands.c. */
#pragma once

/* Runs the command that the arguments name, or answers --help and --version. Returns the exit status. */
int commands_main(int argc, char **argv);
