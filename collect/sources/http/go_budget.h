/* What a Go service's profiles may cost it, and what is known of it to predict that.
 *
 * Memory: what our requests allocate adds up until the service has collected it. That sum may take only a share of
 * the headroom, where that is known: the rest of a local cgroup's or a pod's limit, or of the machine's memory. The
 * costs that grow with the number of goroutines are also held to a share of the service's size, as a limit may be
 * unknown. The more a capture matters, the larger its shares.
 *
 * CPU: collections are forced freely only where they are cheap. */
#pragma once

#include "core/target.h"
#include "sources/http/go_stats.h"

enum request_priority {
    PRIORITY_EXTRA,    /* a diagnosis can do without it */
    PRIORITY_TREND,    /* one of the three observations of a trend */
    PRIORITY_REQUIRED, /* without it, the bundle has nothing of the kind */
};

struct go_budget {
    struct go_stats stats;          /* the latest of each */
    int64_t read_at[GO_STAT_COUNT]; /* on the loop's clock */
    bool has_index;                 /* the pprof index has given a count of goroutines */
    bool has_waited;                /* for the first stats */
    bool is_counting;               /* the request that counts the goroutines is under way */
    int64_t count_latency;          /* how long the last one took */

    double allocated; /* by all our requests, as predicted */
    unsigned forced_gcs;
    bool is_forcing_gc;
    int64_t forced_gc_time; /* how long they took */

    /* Since the service was last known to have collected our garbage. */
    struct {
        int64_t start;                  /* 0: nothing has been spent */
        double gc_count, headroom, rss; /* at the start */
        double spent, spent_on_goroutines;
        double spent_before_gc; /* of the second, what the collection that is being forced will free */
    } period;

    pid_t found_pid; /* of a target whose process the run has not looked for; -1: there is none */
    int64_t measured_at;
    double local_headroom, local_rss;
};

/* It lives as long as the target. */
struct go_budget *go_budget_of(struct target *target);

/* Takes the stats that are not NaN. */
void go_budget_update(struct target *target, const struct go_stats *stats);

/* 0 if the numbers that predict a cost of goroutines are in, or have been waited for long enough since `since`.
 * Otherwise when to ask again, on the loop's clock. */
int64_t go_budget_wait_until(struct target *target, int64_t since);

/* How many goroutines there are; where they can't be counted, how many there can be. 0 if nothing is known. */
double go_budget_goroutines(struct target *target);

/* The most stack that each of them has on average, or NaN. */
double go_budget_stack_bytes(struct target *target);

bool go_budget_knows_headroom(struct target *target);

struct request_cost {
    double fixed, for_goroutines; /* in bytes */
};

/* Whether the target can afford it. If not, and `reason` is not NULL, that gets why, and the caller frees it. */
bool go_budget_allows(struct target *target, struct request_cost cost, enum request_priority priority, char **reason);

void go_budget_spend(struct target *target, struct request_cost cost);

/* For a request that the server turned away. */
void go_budget_refund(struct target *target, struct request_cost cost);

enum gc_budget {
    GC_BUDGET_NONE,
    GC_BUDGET_TWO,  /* and only where the profiles would otherwise be wrong */
    GC_BUDGET_FULL, /* three heap profiles and the goroutine leak profile */
};

/* How many collections may be forced in this run. */
enum gc_budget go_budget_for_gc(struct target *target);

/* The CPU time of one, in seconds. */
double go_budget_gc_seconds(struct target *target);

/* Call these when a request that forces one is sent, and when it ends. It frees the garbage of the requests before it,
 * so a goroutine profile waits for it, and then reuses that memory. */
void go_budget_start_gc(struct target *target);
void go_budget_end_gc(struct target *target, int64_t sent, bool has_run);

/* Counts one that the leak profile has forced. */
void go_budget_count_gc(struct target *target, int64_t sent);
