#include "model/latency_histogram.h"

#include <math.h>

enum { BUCKETS_PER_DOUBLING = 4 };

void latency_histogram_add(struct latency_histogram *histogram, int64_t nanoseconds) {
    double microseconds = fmax(1, (double)nanoseconds / 1000);
    double bucket = ceil(BUCKETS_PER_DOUBLING * log2(microseconds));
    histogram->counts[(size_t)fmin(bucket, LATENCY_BUCKETS - 1)]++;
}

void latency_histogram_merge(struct latency_histogram *into, const struct latency_histogram *from) {
    for (size_t i = 0; i < LATENCY_BUCKETS; i++)
        into->counts[i] += from->counts[i];
}

double latency_histogram_bound(size_t bucket) {
    if (bucket == LATENCY_BUCKETS - 1)
        return INFINITY;
    return exp2((double)bucket / BUCKETS_PER_DOUBLING) / 1e6;
}
