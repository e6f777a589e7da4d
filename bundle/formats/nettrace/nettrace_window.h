/* A range of time within a .NET trace, for which one profile of each kind is built. */
#pragma once

#include "formats/nettrace/nettrace_process.h"

struct nettrace_window {
    int64_t start, end;
    VEC(const struct nettrace_sum *) sums; /* all of one kind */
};

/* Adds an empty profile for the window to the sink, and returns it. The caller adds its sample types. */
static inline struct profile *nettrace_window_add_profile(const struct nettrace_window *window, enum profile_kind kind,
                                                          struct sink *sink) {
    struct profile *profile = profile_new(sink->pool);
    profile->time = window->start;
    profile->duration = window->end - window->start;
    profile_set_kind(profile, kind);
    sink_add_profile(sink, profile);
    return profile;
}
