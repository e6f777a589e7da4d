/* The subcommands of `cprof-triage rules`. */
#pragma once

#include "commands/core/command.h"
#include "commands/core/input.h"
#include "engine/rulebook.h"
#include "views/text/terminal.h"

struct rules_invocation {
    struct arena *arena;
    const struct rulebook *book;
    struct string_list arguments; /* those after the subcommand's name */
    const struct input_settings *input;
    size_t max_rows;
    const struct terminal *terminal;
    const struct bundle *baseline; /* or NULL */
    bool (*is_command)(const char *name);
};

/* Each returns the exit status. */
int rules_check(const struct rules_invocation *invocation);
int rules_test(const struct rules_invocation *invocation);
int rules_explain(const struct rules_invocation *invocation);
