/* cprof-debug's command line: a collection, or one of the subcommands in command.c's table. */
#pragma once

#include "options/options.h"

enum { EXIT_COMPLETE = 0, EXIT_INCOMPLETE = 1, EXIT_NO_BUNDLE = 2 };

struct subcommand {
    const char *name, *arguments, *summary;
    /* `argv[0]` is the command's name. Returns the exit status. */
    int (*main)(int argc, char **argv);
};

int command_main(int argc, char **argv);

/* Collects a bundle. Returns the exit status. */
int command_collect(const struct options *options);

/* Waits for the options' conditions, and collects a bundle each time. Returns the exit status. */
int command_watch(const struct options *options);

/* Prints `err`, which is taken over, and returns EXIT_NO_BUNDLE. */
int command_report_error(struct error *err);
