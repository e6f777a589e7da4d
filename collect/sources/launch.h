/* The command after `--`. It is forked before the other sources open, so they find `target->pid`, and is held
 * until the first snapshot, so they miss nothing of it. The run ends when it does. */
#pragma once

#include <signal.h>

#include "core/target.h"

struct launch;

/* `status` is waitpid's. */
typedef void launch_exit_handler(void *context, int status);

/* It fails if there is no such program. The launch lives in the run's arena. */
struct error *launch_new(struct target *target, launch_exit_handler *on_exit, void *context, struct launch **out)
    MUST_USE;

/* For a source's `open`: sets a variable in the command's environment. */
void launch_set_variable(struct launch *launch, const char *name, const char *value);

/* Whether it has yet to be executed. `launch` may be NULL. */
bool launch_is_held(const struct launch *launch);

/* Adds the signals that are caught only in order to be passed on. */
void launch_add_signals(sigset_t *signals);

/* Passes a signal on. One from the terminal has reached it already. False if it is no reason to end the run. */
bool launch_pass_signal(struct launch *launch, int number, bool from_terminal);
