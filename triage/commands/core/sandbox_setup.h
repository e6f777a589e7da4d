/* Puts a command in the sandbox. Each does so once, when its options are known and before it opens any input. */
#pragma once

#include "commands/broker/broker.h"
#include "commands/core/input.h"

struct sandbox_setup {
    const struct input_settings *settings;
    struct string_list inputs;
    struct string_list other_paths; /* what else it reads: a baseline, sources. NULL items are passed over */
    struct broker_policy policy;
    broker_line_parser *read_line; /* for the shell */
    bool forks;                    /* it may have workers, and sandbox_setup_narrow has to follow */
};

struct error *sandbox_setup_enter(const struct sandbox_setup *confinement) MUST_USE;

/* In a process that was allowed to fork, or in its worker: from here on it reads only the one bundle. */
void sandbox_setup_narrow(const struct input_settings *settings, struct string_list paths);
