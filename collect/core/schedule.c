#include "core/schedule.h"

#include "base/alloc.h"

#define DEFAULT_INTERVAL (30 * SECOND)
enum { MIN_INTERVALS = 4 };

struct schedule schedule_plan(int64_t duration, int64_t interval) {
    interval = MIN(interval ? interval : MIN(DEFAULT_INTERVAL, duration / MIN_INTERVALS), duration);
    /* A remainder of under half an interval goes to the last one. */
    int64_t intervals = (duration + interval / 2) / interval;
    return (struct schedule){.duration = duration, .interval = interval, .count = (size_t)intervals + 1};
}

struct schedule schedule_with_first_interval(struct schedule schedule, int64_t lead) {
    schedule.first_interval = schedule.interval >= lead + SECOND ? lead : 0;
    schedule.count += schedule.first_interval > 0;
    return schedule;
}

int64_t schedule_due(const struct schedule *schedule, size_t snapshot) {
    if (snapshot + 1 >= schedule->count)
        return schedule_end(schedule);
    if (schedule->first_interval && snapshot == 1)
        return schedule->start + schedule->first_interval;
    return schedule->start + (int64_t)(snapshot - (schedule->first_interval && snapshot)) * schedule->interval;
}

size_t schedule_latest(const struct schedule *schedule, int64_t time) {
    if (time >= schedule_end(schedule))
        return schedule->count - 1;
    int64_t elapsed = MAX(time - schedule->start, 0);
    size_t leads = schedule->first_interval && elapsed >= schedule->first_interval;
    return MIN((size_t)(elapsed / schedule->interval) + leads, schedule->count - 2);
}

struct timestamp_text schedule_folder(const struct schedule *schedule, size_t snapshot) {
    int64_t last_interval = schedule_end(schedule) - schedule_due(schedule, schedule->count - 2);
    bool crowded = MIN(schedule->interval, last_interval) < SECOND;
    struct timestamp_text name = timestamp_format(schedule_date(schedule, schedule_due(schedule, snapshot)),
                                                  crowded ? TIMESTAMP_MILLISECONDS : TIMESTAMP_RFC3339);
    for (char *colon; (colon = strchr(name.text, ':'));)
        *colon = '-';
    return name;
}
