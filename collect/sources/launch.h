/* The command after `--`. It is forked before the other sources open, so that they find `target->pid`. It is held
 * before its exec until the first snapshot, so that they miss nothing of it. The run ends when the command does. */
#pragma once

#include <signal.h>

#include "core/target.h"

struct launch;

/* `status` is waitpid's. */
typedef void launch_exit_handler(void *context, int status);

/* It fails if there is no such program. The launch lives in the run's arena. */
struct error *launch_new(struct target *target, launch_exit_handler *on_exit, void *context, struct launch **out)
    MUST_USE;

/* Sets a variable in the command's environment. Call it from a source's `open`. */
void launch_set_variable(struct launch *launch, const char *name, const char *value);

/* Whether the command is still waiting to exec. `launch` may be NULL. */
bool launch_is_held(const struct launch *launch);

/* Adds the signals that the collector catches only in order to forward them. */
void launch_add_signals(sigset_t *signals);

/* Forwards a signal, unless it came from the terminal and so has reached the command already. Returns whether it is a
 * signal that ends the run. */
bool launch_pass_signal(struct launch *launch, int signal_number, bool from_terminal);
