#include "sources/native/heap/trace_budget.h"

#include <math.h>

#include "base/timestamp.h"

/* A short burst of allocations does not end tracing. */
#define MAX_EXCESS (50 * MILLISECOND)

struct trace_budget trace_budget_start(int64_t now, int64_t duration) {
    return (struct trace_budget){.max_delay = TRACE_BUDGET_RUN_SHARE * (double)duration, .time = now};
}

bool trace_budget_update(struct trace_budget *budget, int64_t now, int64_t cost, double core_share) {
    double delay = (double)(cost - budget->cost) / core_share;
    double allowed = TRACE_BUDGET_MAX_SHARE * (double)(now - budget->time);
    budget->delay += delay;
    budget->excess = fmax(0, budget->excess + delay - allowed);
    budget->cost = cost;
    budget->time = now;
    return budget->delay < budget->max_delay && budget->excess < MAX_EXCESS;
}

bool trace_budget_allows_start(int64_t cost, int64_t elapsed, double core_share) {
    return (double)cost / core_share < TRACE_BUDGET_MAX_SHARE * (double)elapsed;
}
