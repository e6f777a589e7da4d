/* Puts a command in the sandbox. Each does so once, when its options are known and before it opens any input. */
#pragma once

#include "commands/helper.h"
#include "commands/input.h"

struct confinement {
    const struct input_settings *settings;
    struct words inputs;
    struct words others; /* what else it reads: a baseline, sources. NULL items are passed over */
    struct permits permits;
    helper_line_reader *read_line; /* for the shell */
    bool forks;                    /* it may have workers, and confine_further has to follow */
};

struct error *confine_command(const struct confinement *confinement) MUST_USE;

/* In a process that was allowed to fork, or in its worker: from here on it reads only the one bundle. */
void confine_further(const struct input_settings *settings, struct words paths);
