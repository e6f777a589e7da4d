/* What a command is, and how it prints warnings and errors.
 *
 * This folder holds what all commands share. A command enters the sandbox (sandbox_setup.h), loads its bundles
 * (input.h, which names their functions with symbolize.h), and writes to a command_output.h. */
#pragma once

#include "cli/flags.h"

enum { EXIT_TRIAGED = 0, EXIT_FINDING = 1, EXIT_UNUSABLE = 2 };

/* One run of a command, with its options parsed. Everything in it lives until the command returns. */
struct invocation {
    const struct command *command;
    void *settings;               /* `settings_size` bytes, zeroed and then set by `flags` */
    struct string_list arguments; /* the words that are not options */
    struct arena *arena;
    bool (*is_command)(const char *name);
};

struct command {
    const char *name;     /* "" for the default command */
    const char *usage;    /* what follows the name, as in "INPUT…" */
    const char *summary;  /* one line */
    const char *examples; /* lines, each indented by two spaces and ending in a newline */
    const struct flag *flags;
    size_t settings_size;
    int (*run)(const struct invocation *invocation); /* returns the exit status */
    const struct view *view;                         /* set for view commands and the shell */
};

/* Prints one line on standard error, with control characters escaped. */
void command_warn(const char *format, ...) PRINTF_LIKE(1, 2);

/* Warns about each limit that has truncated some input since the last call. `input` may be NULL. */
void command_warn_truncated(const char *input);

/* Prints the error, frees it, and returns EXIT_UNUSABLE. For NULL it returns EXIT_TRIAGED. */
int command_fail(struct error *err);
