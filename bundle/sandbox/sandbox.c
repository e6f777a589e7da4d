#include "sandbox/mechanisms.h"

struct sandbox_state sandbox_enter(const struct sandbox *sandbox) {
    /* Landlock goes first, because the filter forbids its calls. */
    int landlock = landlock_enter(sandbox);
    return (struct sandbox_state){seccomp_enter(sandbox), landlock};
}
