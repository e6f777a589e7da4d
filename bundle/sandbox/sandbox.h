/* bundle/sandbox: drops the privileges that a parser does not need. After sandbox_enter, the process cannot use the
 * network, run programs, signal other processes, change any file, or read outside the given paths. File descriptors
 * that are open stay usable, and threads can still be started.
 *
 * seccomp.c restricts the system calls, and landlock.c the paths. What the kernel cannot enforce stays allowed.
 * The sandbox cannot be left, and entering it again can only restrict the process further. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct sandbox {
    const char *const *readable; /* files and folders, besides the system's libraries; missing ones are ignored */
    size_t readable_count;
    bool forks; /* the process may fork, kill its children, and enter a sandbox again */
};

struct sandbox_state {
    bool seccomp; /* everything is enforced, except perhaps the restriction on reading */
    int landlock; /* the kernel's Landlock ABI version; 0 if reading is not restricted */
};

/* The process must be single-threaded. */
struct sandbox_state sandbox_enter(const struct sandbox *sandbox);
