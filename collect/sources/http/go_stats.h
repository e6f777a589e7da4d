/* Reads a Go runtime's own numbers from the replies that hold them: Prometheus text, expvar, go-metrics, the pprof
 * index, and the MemStats at the end of `heap?debug=1`. The replies are untrusted. */
#pragma once

#include "io/stream.h"

enum go_stat {
    GO_GOROUTINES,
    GO_RSS,
    GO_SYS, /* all that the runtime has mapped */
    GO_STACK_BYTES,
    GO_HEAP_ALLOC,
    GO_HEAP_OBJECTS,
    GO_HEAP_IDLE,
    GO_HEAP_RELEASED,
    GO_TOTAL_ALLOC,
    GO_GC_COUNT,
    GO_FORCED_GC_COUNT,
    GO_MAX_PROCS,
    GO_STAT_COUNT
};

struct go_stats {
    double values[GO_STAT_COUNT]; /* NaN: not given */
};

struct go_stats go_stats_none(void);

/* Reads metrics or MemStats, in constant memory. */
struct go_stats go_stats_read(struct stream *content);

/* Reads the goroutine count from the page at /debug/pprof/. Returns NaN if it has none. */
double go_stats_index_goroutines(struct bytes page);

/* When garbage collections ended, by the service's clock. Each is 0 if there was none. */
struct gc_times {
    int64_t last, previous;
    int64_t first; /* the process's first; 0 after 256 collections, when Go has overwritten it */
};

/* Reads MemStats' PauseEnd ring. Collections that ended after `until` are left out. */
struct gc_times go_stats_gc_times(struct bytes memstats, int64_t until);
