/* When the snapshots are taken. All of a run's times come from the loop's clock and one reading of the date, so
 * they keep their order and their distances when the system's clock is set. */
#pragma once

#include "base/timestamp.h"

struct schedule {
    int64_t duration, interval;
    int64_t first_interval; /* when one more snapshot is due, between the first two; 0: there is none */
    size_t count;           /* of snapshots: the first at once, the last at the end */
    int64_t start;          /* on the loop's clock */
    int64_t start_date;     /* the same moment, as a timestamp */
};

/* With an `interval` of 0, it is 30s, or less so that there are five snapshots. */
struct schedule schedule_plan(int64_t duration, int64_t interval);

/* The same with a short first interval, unless the intervals are nearly as short. */
struct schedule schedule_with_first_interval(struct schedule schedule, int64_t lead);

/* When a snapshot is due, on the loop's clock. */
int64_t schedule_due(const struct schedule *schedule, size_t snapshot);

/* The last snapshot that is due by `time`. */
size_t schedule_latest(const struct schedule *schedule, int64_t time);

static inline int64_t schedule_end(const struct schedule *schedule) {
    return schedule->start + schedule->duration;
}

static inline int64_t schedule_date(const struct schedule *schedule, int64_t time) {
    return schedule->start_date + (time - schedule->start);
}

/* The name of a snapshot's folder. Where two could fall in the same second, all have milliseconds. */
struct timestamp_text schedule_folder(const struct schedule *schedule, size_t snapshot);
