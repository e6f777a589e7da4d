#include "facts/tables/events/event_row.h"

#include <math.h>

#include "base/timestamp.h"

struct event_row *event_row_add(event_rows *rows, const char *kind, int64_t start) {
    struct event_row row = {.kind = kind, .start = start, .count = NAN, .status = NAN, .cores = NAN, .waiting = NAN};
    vec_push(rows, row);
    return vec_last(rows);
}

int64_t event_row_time(double seconds) {
    if (seconds > 0 && seconds < timestamp_seconds(INT64_MAX / 2))
        return (int64_t)(seconds * SECOND);
    return 0;
}
