/* Finds out how old a heap profile is, and writes that to memstats.json beside it.
 *
 * Go publishes a heap profile when a garbage collection ends, but it shows the heap at the end of the collection
 * before, because only then are that one's frees known. A collection that is forced with runtime.GC publishes its own
 * end. The times of the collections are in the MemStats at the end of `heap?debug=1`, which every pprof server has. */
#pragma once

#include "sources/http/fetch.h"

struct memstats {
    struct target *target; /* set it, and zero the rest */

    /* From the latest reading. */
    bool collects_often;    /* so that its heap profiles are fresh without a forced collection */
    double allocation_rate; /* in bytes a second, without ours; 0 until the second reading */

    /* The heap profile that is being dated. */
    size_t snapshot;
    int64_t profile_time; /* by the service's clock */
    bool is_forced;

    int64_t as_of; /* the moment that the latest profile shows, by the service's clock; 0: unknown */

    /* From earlier readings. */
    uint64_t previous_total;
    double previous_gcs, previous_forced_gcs;
    int64_t first_read_at;
    double first_allocated;

    struct http_call *call;
    struct buffer tail; /* the end of the reply so far */
    uint64_t received;
    struct denials denials;
    bool disabled;
};

/* Call it with each heap profile that has been kept. */
void memstats_read(struct memstats *memstats, const struct fetch *heap, bool is_forced);

static inline bool memstats_busy(const struct memstats *memstats) {
    return memstats->call != NULL;
}

/* Cancels a request that is in progress, and writes what is known without it. */
void memstats_stop(struct memstats *memstats);
