/* cprof-triage's commands. This layer alone prints messages and chooses the exit status.
 * A new command is one `struct command` and one row in command.c. */
#pragma once

#include "cli/flags.h"

enum { EXIT_TRIAGED = 0, EXIT_FINDING = 1, EXIT_UNUSABLE = 2 };

/* One use of a command, with its options parsed. Everything in it lives until the command returns. */
struct invocation {
    const struct command *command;
    void *settings;               /* `settings_size` bytes, zeroed and then set by `flags` */
    struct string_list arguments; /* what was not an option */
    struct arena *arena;
};

struct command {
    const char *name;     /* "" for the one that runs when none is named */
    const char *usage;    /* what follows the name, as in "INPUT…" */
    const char *summary;  /* one line */
    const char *examples; /* lines, each indented by two spaces and ending in a newline */
    const struct flag *flags;
    size_t settings_size;
    int (*run)(const struct invocation *call); /* returns the exit status */
    const struct view *view;                   /* for those that view_run runs */
};

/* Runs the command that the arguments name, or answers --help and --version. */
int command_dispatch(int argc, char **argv);

/* The command with that name, or NULL; and each in turn, then NULL. */
const struct command *command_find(struct bytes name);
const struct command *command_at(size_t index);

/* Says one line on standard error, with control characters made visible. */
void command_warn(const char *format, ...) PRINTF_LIKE(1, 2);

/* Says which limits have cut something short since the last call. `input` may be NULL. */
void command_warn_truncated(const char *input);

/* Says the error, frees it, and returns EXIT_UNUSABLE. NULL gives EXIT_TRIAGED. */
int command_fail(struct error *err);
