/* When the snapshots are taken. All of a run's times come from the loop's monotonic clock and one reading of the date,
 * so they keep their order and their distances even if the system clock is stepped. */
#pragma once

#include "base/timestamp.h"

struct schedule {
    int64_t duration, interval;
    int64_t first_interval; /* an extra snapshot is due this long after the first; 0: there is none */
    size_t count;           /* of snapshots; the first is at the start, and the last at the end */
    int64_t start;          /* on the loop's clock */
    int64_t start_date;     /* the same moment, as a date */
};

/* An `interval` of 0 means 30s, or less if that is needed for five snapshots. */
struct schedule schedule_plan(int64_t duration, int64_t interval);

/* Adds the extra snapshot, unless the second one is due less than a second after it anyway. */
struct schedule schedule_with_first_interval(struct schedule schedule, int64_t first_interval);

/* When a snapshot is due, on the loop's clock. */
int64_t schedule_due(const struct schedule *schedule, size_t snapshot);

/* The last snapshot that is due by `time`. */
size_t schedule_latest(const struct schedule *schedule, int64_t time);

static inline int64_t schedule_end(const struct schedule *schedule) {
    return schedule->start + schedule->duration;
}

static inline bool schedule_is_last(const struct schedule *schedule, size_t snapshot) {
    return snapshot + 1 == schedule->count;
}

/* Converts a time on the loop's clock to a date. */
static inline int64_t schedule_date(const struct schedule *schedule, int64_t time) {
    return schedule->start_date + (time - schedule->start);
}

/* The name of a snapshot's folder. If two snapshots could fall in the same second, all names have milliseconds. */
struct timestamp_text schedule_folder(const struct schedule *schedule, size_t snapshot);
