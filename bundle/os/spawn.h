/* Starts another program without letting it inherit the signals that we block or ignore. */
#pragma once

#include <spawn.h>

/* Like posix_spawnp, with `flags` as further POSIX_SPAWN_ flags. Returns 0 or an errno value. */
int spawn_with_default_signals(pid_t *child, char *const *arguments, char *const *environment,
                               const posix_spawn_file_actions_t *files, short flags);
