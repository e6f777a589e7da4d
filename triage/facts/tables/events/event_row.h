/* The row of the table `events`. */
#pragma once

#include "facts/facts.h"

struct event_row {
    /* Set by the event's source. Texts may be NULL, and numbers NaN. */
    const char *kind, *subject, *reason, *message, *state, *memory_limit, *file;
    double count, status, cores, waiting;
    bool ongoing, requested, oom_ruled_out;
    bool already;       /* it began at some time before `start` */
    bool approximate;   /* `start` is an estimate */
    int64_t not_before; /* if only a range is known, its start; else 0 */
    int64_t start;      /* when it began, or the end of that range; 0: unknown */
    int64_t end;        /* when it ended or last happened; 0: unknown, or it was one moment */

    /* Set by events.c. */
    const char *target, *time, *at, *end_time, *signature;
    double duration, age;
};

typedef VEC(struct event_row) event_rows;

/* Adds a row whose other values are missing. The pointer is valid until the next row is added. */
struct event_row *event_row_add(event_rows *rows, const char *kind, int64_t start);

/* Converts a metric's time in seconds to a row's. Returns 0 if it is out of range. */
int64_t event_row_time(double seconds);
