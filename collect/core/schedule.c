#include "core/schedule.h"

#include "base/alloc.h"

#define DEFAULT_INTERVAL (30 * SECOND)
enum { MIN_DEFAULT_INTERVALS = 4 };

struct schedule schedule_plan(int64_t duration, int64_t interval) {
    if (!interval)
        interval = MIN(DEFAULT_INTERVAL, duration / MIN_DEFAULT_INTERVALS);
    interval = MIN(interval, duration);
    /* A remainder of less than half an interval is added to the last interval. */
    int64_t intervals = (duration + interval / 2) / interval;
    return (struct schedule){.duration = duration, .interval = interval, .count = (size_t)intervals + 1};
}

struct schedule schedule_with_first_interval(struct schedule schedule, int64_t first_interval) {
    if (first_interval > 0 && schedule.interval >= first_interval + SECOND) {
        schedule.first_interval = first_interval;
        schedule.count++;
    }
    return schedule;
}

int64_t schedule_due(const struct schedule *schedule, size_t snapshot) {
    if (snapshot + 1 >= schedule->count)
        return schedule_end(schedule);
    if (schedule->first_interval && snapshot == 1)
        return schedule->start + schedule->first_interval;
    int64_t intervals = (int64_t)snapshot;
    if (schedule->first_interval && snapshot > 1)
        intervals--;
    return schedule->start + intervals * schedule->interval;
}

size_t schedule_latest(const struct schedule *schedule, int64_t time) {
    if (time >= schedule_end(schedule))
        return schedule->count - 1;
    int64_t elapsed = MAX(time - schedule->start, 0);
    size_t snapshot = (size_t)(elapsed / schedule->interval);
    if (schedule->first_interval && elapsed >= schedule->first_interval)
        snapshot++;
    return MIN(snapshot, schedule->count - 2);
}

struct timestamp_text schedule_folder(const struct schedule *schedule, size_t snapshot) {
    int64_t last_interval = schedule_end(schedule) - schedule_due(schedule, schedule->count - 2);
    bool needs_milliseconds = MIN(schedule->interval, last_interval) < SECOND;
    int64_t date = schedule_date(schedule, schedule_due(schedule, snapshot));
    struct timestamp_text name =
        timestamp_format(date, needs_milliseconds ? TIMESTAMP_MILLISECONDS : TIMESTAMP_RFC3339);
    for (char *c = name.text; *c; c++)
        if (*c == ':')
            *c = '-';
    return name;
}
