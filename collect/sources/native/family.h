/* A look at a process and its descendants: who they are, and how much they have run and switched threads. */
#pragma once

#include "sources/native/native.h"

/* A second. From here on, what the kernel does for us at each switch can take a hundredth of a core. */
enum { FAMILY_MANY_SWITCHES = 3000 };

struct family {
    int64_t time;
    VEC(pid_t) pids;
    double reaped_s; /* the CPU time of children that have ended */
    double code_kib; /* mapped for execution */
    double running_s, waiting_s, switches;
};

/* The last three figures are read only `by_thread`, which takes a file for each. */
struct family family_look(struct target *target, bool by_thread);
void family_free(struct family *family);

/* A second, between two looks `by_thread`. */
double family_switch_rate(const struct family *before, const struct family *now);

/* The share of a core that they got while they wanted one, between two looks `by_thread`. At most 1. */
double family_core_share(const struct family *before, const struct family *now);

/* Whether no process has come or gone between two looks. */
bool family_is_settled(const struct family *before, const struct family *now);
