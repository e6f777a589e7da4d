/* The profiles that are made of what was kept of a .NET process. */
#pragma once

#include "formats/nettrace/nettrace_stacks.h"

/* One trace's sums of one topic, in a stretch of its time. */
struct nettrace_window {
    int64_t start, end;
    VEC(const struct nettrace_sum *) sums;
};

/* After nettrace_counters_publish. */
void nettrace_profiles_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink);

/* An empty profile of that time. The caller adds its sample types. */
struct profile *nettrace_profiles_new(struct sink *sink, enum profile_kind kind, int64_t start, int64_t end);

/* nettrace_cpu.c: the window's CPU and wall-clock profiles. */
void nettrace_cpu_publish(const struct nettrace *process, struct nettrace_stacks *stacks,
                          const struct nettrace_window *window, struct sink *sink);

/* nettrace_threads.c: the thread snapshots. */
void nettrace_threads_publish(const struct nettrace *process, struct nettrace_stacks *stacks, struct sink *sink);
