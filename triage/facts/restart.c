#include "facts/restart.h"

#include <math.h>

#include "base/timestamp.h"
#include "facts/metrics.h"

/* A process's start time is computed from the boot time, which jitters. */
enum { START_TIME_JITTER_SECONDS = 1 };

/* When the metric last fell by more than `max_fall` or rose by more than `max_rise`, or 0. */
static int64_t time_of_jump(struct metric_reading reading, double max_fall, double max_rise) {
    for (size_t i = reading.values.count; i-- > 1;) {
        double step = reading.values.items[i] - reading.values.items[i - 1];
        bool is_valid_time = fabs(reading.times[i]) < timestamp_seconds(INT64_MAX / 2);
        if ((-step > max_fall || step > max_rise) && is_valid_time)
            return (int64_t)((reading.times[i - 1] + reading.times[i]) / 2 * SECOND);
    }
    return 0;
}

/* Within one process, a heap profile's total of allocated bytes can only rise. */
static int64_t time_of_fall_in_allocations(const struct facts *facts) {
    AUTO_FREE profile_list heaps = evidence_profiles(facts->evidence, RESTART_PROFILE_KIND);
    int64_t later_total = INT64_MAX;
    int64_t later_time = 0;
    for (size_t i = heaps.count; i-- > 0;) {
        const struct profile *heap = heaps.items[i];
        size_t type = 0;
        if (heap->span != PROFILE_SNAPSHOT || !profile_find_type(heap, "alloc_space", &type))
            continue;
        int64_t total = profile_total(heap, type);
        if (total > later_total)
            return heap->time / 2 + later_time / 2;
        later_total = total;
        later_time = heap->time;
    }
    return 0;
}

int64_t restart_find_time(struct facts *facts) {
    struct metric_reading start_times = metrics_read_name(facts, "process_start");
    int64_t time = time_of_jump(start_times, START_TIME_JITTER_SECONDS, START_TIME_JITTER_SECONDS);
    if (!time)
        time = time_of_jump(metrics_read_name(facts, "cpu_seconds"), 0, INFINITY);
    if (!time)
        time = time_of_fall_in_allocations(facts);
    return time;
}
