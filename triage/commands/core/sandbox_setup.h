/* Starts the broker and enters the sandbox. Each command does so once, after parsing its options and before it opens
 * any input. */
#pragma once

#include "commands/core/input.h"
#include "commands/sandbox_broker/broker.h"

struct sandbox_setup {
    const struct input_settings *settings;
    struct string_list inputs;
    struct string_list other_paths; /* what else it reads, such as a baseline or sources. NULL items are skipped */
    struct broker_policy policy;
    broker_line_parser *parse_line; /* only for the shell */
    bool forks;                     /* allows fork, until sandbox_setup_narrow is called */
};

struct error *sandbox_setup_enter(const struct sandbox_setup *setup) MUST_USE;

/* Restricts a process that was allowed to fork, or its worker, to reading the one bundle at `paths`. */
void sandbox_setup_narrow(const struct input_settings *settings, struct string_list paths);
