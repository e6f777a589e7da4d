/* Limits what profiling costs a Go service. There is one budget for each target, which all of its sources draw on.
 *
 * Memory: what our requests make the service allocate adds up until its garbage collector has freed it. That sum may
 * take only a share of the headroom, if that is known: what is left of a local cgroup's or a pod's limit, or of the
 * machine's memory. Costs that grow with the number of goroutines are also limited to a share of the service's size,
 * since a memory limit may be unknown. The more a capture matters, the larger its shares are.
 *
 * CPU: garbage collections are forced freely only if they are cheap.
 *
 * The sources feed the budget with the runtime statistics that they come across, from which it predicts the costs. */
#pragma once

#include "core/target.h"
#include "sources/http/go_stats.h"

/* What is known about the service */

/* Records the stats that are not NaN. */
void go_budget_update(struct target *target, const struct go_stats *stats);

/* The same for stats from a metrics endpoint. Their goroutine count is ignored if the pprof index has given one, since
 * go-metrics can be 20s old. */
void go_budget_update_from_metrics(struct target *target, struct go_stats stats);

/* The latest value, or NaN. */
double go_budget_stat(struct target *target, enum go_stat stat);

/* Call these when a request for the pprof index is about to be sent, and when it has ended. `goroutines` may be NaN.
 * After a timeout the count stays pending, because the service may have any number of goroutines. */
void go_budget_start_count(struct target *target);
void go_budget_end_count(struct target *target, double goroutines, int64_t latency, bool timed_out);
void go_budget_cancel_count(struct target *target);

/* How long the last of those requests took. */
int64_t go_budget_count_latency(struct target *target);

/* Returns 0 if the stats that predict the cost of goroutines have arrived, or have been waited for long enough since
 * `since`. Otherwise returns when to ask again, on the loop's clock. */
int64_t go_budget_wait_until(struct target *target, int64_t since);

/* The number of goroutines, or an upper bound if they can't be counted. 0 if nothing is known. */
double go_budget_goroutines(struct target *target);

/* An upper bound on the mean size of their stacks, or NaN. */
double go_budget_stack_bytes(struct target *target);

bool go_budget_knows_headroom(struct target *target);

/* Memory */

enum request_priority {
    PRIORITY_EXTRA,    /* a diagnosis can do without it */
    PRIORITY_TREND,    /* one of the three observations of a trend */
    PRIORITY_REQUIRED, /* without it, the bundle has no profile of that kind */
};

struct request_cost {
    double fixed, for_goroutines; /* in bytes */
};

/* Whether the target can afford the cost. If not, and `reason` is not NULL, it is set to why; the caller frees it. */
bool go_budget_allows(struct target *target, struct request_cost cost, enum request_priority priority, char **reason);

void go_budget_spend(struct target *target, struct request_cost cost);

/* For a request that the server rejected. */
void go_budget_refund(struct target *target, struct request_cost cost);

/* The predicted bytes that all our requests have made the service allocate. */
double go_budget_allocated(struct target *target);

/* Forced garbage collections */

enum gc_budget {
    GC_BUDGET_NONE,
    GC_BUDGET_TWO,  /* and only if the profiles would otherwise be wrong */
    GC_BUDGET_FULL, /* for three heap profiles and the goroutine leak profile */
};

/* How many collections may be forced in this run. */
enum gc_budget go_budget_for_gc(struct target *target);

/* The predicted CPU time of one collection, in seconds. */
double go_budget_gc_seconds(struct target *target);

/* Call these when a request that forces a collection is sent, and when it has ended. The collection frees the garbage
 * of the earlier requests, so a goroutine profile waits for it, and then reuses that memory. */
void go_budget_start_gc(struct target *target);
void go_budget_end_gc(struct target *target, int64_t sent, bool has_run);

/* Counts a collection that the leak profile has forced. */
void go_budget_count_gc(struct target *target, int64_t sent);

unsigned go_budget_forced_gcs(struct target *target);
