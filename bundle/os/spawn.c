#include "os/spawn.h"

#include <signal.h>

int spawn_with_default_signals(pid_t *child, char *const *arguments, char *const *environment,
                               const posix_spawn_file_actions_t *files, short flags) {
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, (short)(flags | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF));
    int errnum = posix_spawnp(child, arguments[0], files, &attributes, arguments, environment);
    posix_spawnattr_destroy(&attributes);
    return errnum;
}
