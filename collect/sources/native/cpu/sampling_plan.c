#include "sources/native/cpu/sampling_plan.h"

#include "base/alloc.h"
#include "base/timestamp.h"

/* These are not round numbers, so that bursts do not run in lockstep with the target's timers or the snapshots. */
#define MIN_CYCLE (331 * MILLISECOND)
#define MAX_CYCLE (1331 * MILLISECOND)
#define CYCLES_PER_INTERVAL 6.18

/* Above this cost, even disabled timers cost too much, so they are closed between bursts. */
#define MAX_COST_WHILE_OPEN 0.06

/* Each sample takes 16 KiB of a ring, which a faster timer would fill before the collector has read it. */
#define MIN_PERIOD (150 * MILLISECOND / 1000)

enum { MAX_PARTS = 64 };

static bool needs_more_parts(struct sampling_needs needs, int64_t parts) {
    return needs.timer_cost / (double)parts > SAMPLING_PLAN_MAX_COST || needs.base_period / parts > needs.max_period;
}

struct sampling_plan sampling_plan_make(struct sampling_needs needs) {
    /* A power of two, so that a small change in the load does not change the plan. */
    int64_t parts = 1;
    while (needs_more_parts(needs, parts) && parts < MAX_PARTS && needs.base_period / (2 * parts) >= MIN_PERIOD)
        parts *= 2;
    struct sampling_plan plan = {.period = needs.base_period / parts,
                                 .parts = parts,
                                 .cycle = MIN_CYCLE,
                                 .close_between_bursts = needs.timer_cost > MAX_COST_WHILE_OPEN};
    /* Closing a timer loses the partial period that it has counted, so fewer and longer bursts are better. */
    if (plan.close_between_bursts) {
        int64_t cycle = (int64_t)((double)needs.interval / CYCLES_PER_INTERVAL);
        plan.cycle = MAX(MIN_CYCLE, MIN(cycle, MAX_CYCLE));
    }
    return plan;
}
