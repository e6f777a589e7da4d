/* Decides when allocation tracing has delayed a process enough. All times are in nanoseconds.
 *
 * The cost is the CPU time that its threads spend in probes. A process that gets only a part of a core, on a saturated
 * host or under a quota, is delayed by a multiple of that: the delay is the cost divided by its share of a core. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The limits on the delay, as a share of wall time: over the whole run, and at any moment. */
#define TRACE_BUDGET_RUN_SHARE 0.04
#define TRACE_BUDGET_MAX_SHARE 0.5

struct trace_budget {
    double delay, max_delay;
    double excess;      /* a leaky bucket of the delay above TRACE_BUDGET_MAX_SHARE */
    int64_t cost, time; /* at the last update */
};

struct trace_budget trace_budget_start(int64_t now, int64_t duration);

/* `cost` is the total so far, and `core_share` is at most 1. Returns false once tracing must end. */
bool trace_budget_update(struct trace_budget *budget, int64_t now, int64_t cost, double core_share);

/* The share of the run's budget that has been used. */
static inline double trace_budget_spent(const struct trace_budget *budget) {
    return budget->delay / budget->max_delay;
}

/* Whether a trial that cost so much allows tracing to start. */
bool trace_budget_allows_start(int64_t cost, int64_t elapsed, double core_share);
