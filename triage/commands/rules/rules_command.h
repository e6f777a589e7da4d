/* What the verbs of `cprof-triage rules` share. */
#pragma once

#include "commands/core/command.h"
#include "commands/core/input.h"
#include "engine/rulebook.h"
#include "views/text/terminal.h"

struct rules_invocation {
    struct arena *arena;
    const struct rulebook *book;
    struct string_list arguments; /* after the verb */
    const struct input_settings *input;
    size_t max_rows;
    const struct terminal *terminal;
    const struct bundle *baseline; /* or NULL */
};

/* Each returns the exit status. */
int rules_check(const struct rules_invocation *call);
int rules_test(const struct rules_invocation *call);
int rules_explain(const struct rules_invocation *call);
