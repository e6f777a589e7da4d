/* What a request to net/http/pprof costs the service. Sizes are the bytes that it allocates. They are garbage soon
 * after, but stay resident until its next collections. The figures follow runtime/pprof's source, and were measured on
 * Go 1.19 and 1.26; each is for the version on which it is higher. */
#pragma once

enum {
    GO_COST_PROFILE = 1280 << 10, /* any binary profile: mostly its gzip writer */
    GO_COST_CPU_PROFILE = 2 * GO_COST_PROFILE,
};

/* An upper bound on the frames in a profile of a goroutine with that much stack. `stack_bytes` may be NaN. */
double go_cost_max_depth(double stack_bytes);

/* These three are on top of GO_COST_PROFILE. `depth` is the mean number of frames. */
double go_cost_goroutine_profile(double goroutines, double depth);
double go_cost_trace(double goroutines);
double go_cost_dump(double goroutines, double depth, double mean_name_length);

/* The size of `heap?debug=1`, for a heap profile with that many frames in all its samples. */
double go_cost_heap_text(double frames, double mean_name_length);

/* The CPU time of one garbage collection, in seconds. */
double go_cost_gc(double heap_objects, double goroutines);
