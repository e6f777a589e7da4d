/* Takes from this process what a parser does not need: the network, other programs and processes, changes to any file,
 * and reading beyond what is named. Descriptors that are open stay usable, and threads may be started afterwards.
 * There is no way back, and entering again can only take more away. What the kernel can't enforce is left as it is. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct sandbox {
    const char *const *readable; /* files and folders, beside the system's libraries; missing ones are passed over */
    size_t readable_count;
    bool forks; /* it may fork, end its children, and enter again */
};

struct sandbox_state {
    bool seccomp; /* all but the bound on reading */
    int landlock; /* the version of the kernel's interface; 0: reading is not bounded */
};

/* The process must have one thread. */
struct sandbox_state sandbox_enter(const struct sandbox *sandbox);
