/* A histogram of latencies. Its buckets grow by a factor of 2^(1/4), so a quantile is off by at most 19%. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The buckets cover a microsecond to an hour. */
enum { LATENCY_BUCKETS = 128 };

struct latency_histogram {
    uint32_t counts[LATENCY_BUCKETS];
};

void latency_histogram_add(struct latency_histogram *histogram, int64_t nanoseconds);
void latency_histogram_merge(struct latency_histogram *into, const struct latency_histogram *from);

/* A bucket's upper bound, in seconds. The last one's is infinite. */
double latency_histogram_bound(size_t bucket);
