/* Starting another program, which should not inherit the signals that we block or ignore. */
#pragma once

#include <spawn.h>

/* posix_spawnp with those flags as well. Returns an errno. */
int spawn_with_default_signals(pid_t *child, char *const *arguments, char *const *environment,
                               const posix_spawn_file_actions_t *files, short flags);
