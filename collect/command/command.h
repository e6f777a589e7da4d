/* command/ is cprof-debug's command line, and the only part of the collector that prints.
 *
 *   main_command.c         the entry point: the help, and the table of subcommands
 *   *_command.c            a collection, a watch, and each subcommand
 *   flags.h                the table of options, with flag_values.h for their values and option_checks.h for their
 *                          combinations
 *   target_selection.h     turns the options into targets
 *   console.h              messages and the progress bar, written through write_queue.h
 *   deliver.h              writes and uploads the finished bundle */
#pragma once

#include "options/options.h"

enum { EXIT_COMPLETE = 0, EXIT_INCOMPLETE = 1, EXIT_NO_BUNDLE = 2 };

struct subcommand {
    const char *name, *arguments, *summary;
    /* `argv[0]` is the subcommand's name. Returns the exit status. */
    int (*main)(int argc, char **argv);
};

/* Each of these returns the exit status. */
int command_main(int argc, char **argv);

/* Collects one bundle. */
int command_collect(const struct options *options);

/* Waits for the options' conditions, and collects a bundle each time that one is met. */
int command_watch(const struct options *options);

/* Prints and frees `err`, and returns EXIT_NO_BUNDLE. */
int command_report_error(struct error *err);

/* Whether a subcommand's only argument is --help or -h. */
bool command_wants_help(int argc, char **argv);
