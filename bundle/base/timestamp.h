/* Points in time, as nanoseconds since 1970 UTC in an int64_t. 0 means unknown. Durations are nanoseconds too. */
#pragma once

#include "base/bytes.h"

#define MILLISECOND INT64_C(1000000)
#define SECOND (1000 * MILLISECOND)
#define MINUTE (60 * SECOND)
#define HOUR (60 * MINUTE)

int64_t timestamp_now(void);

/* CLOCK_MONOTONIC, for measuring durations. */
int64_t timestamp_monotonic(void);

/* Consumes a date and time from the start of `rest`, or returns false and leaves `rest` unchanged. It accepts
 * RFC 3339, Go's "2026-03-01 10:00:00 +0000 UTC" and "2026/03/01 10:00:00", and the forms in folder names,
 * "2026-03-01T10-00-00Z" and "2026-03-01-100000Z". A time with no zone is taken as UTC. */
bool timestamp_consume(struct bytes *rest, int64_t *time);

/* Like timestamp_consume, but the time must be all of `text`. */
bool timestamp_parse(struct bytes text, int64_t *time);

enum timestamp_style {
    TIMESTAMP_RFC3339,      /* 2026-03-01T10:00:00Z */
    TIMESTAMP_MILLISECONDS, /* 2026-03-01T10:00:00.250Z */
    TIMESTAMP_FOLDER,       /* 2026-03-01T10-00-00Z */
    TIMESTAMP_MINUTE,       /* 2026-03-01 10:00 UTC */
    TIMESTAMP_CLOCK,        /* 10:00:00 */
};

/* Returned by value, so `timestamp_format(time, style).text` can be passed as an argument. */
struct timestamp_text {
    char text[40];
};

struct timestamp_text timestamp_format(int64_t time, enum timestamp_style style);

static inline double timestamp_seconds(int64_t duration) {
    return (double)duration / (double)SECOND;
}
