/* The parts of the table `events`. Each adds rows from one kind of evidence, and events.c words their times. */
#pragma once

#include "facts/facts.h"

struct event_row {
    /* Set by the parts. Texts may be NULL, and numbers NaN. */
    const char *kind, *subject, *reason, *message, *state, *memory_limit, *file;
    double count, status, cores, waiting;
    bool ongoing, requested, oom_ruled_out;
    bool already;       /* it began at some time before `start` */
    bool approximate;   /* `start` is an estimate */
    int64_t not_before; /* where only a range is known, its start; else 0 */
    int64_t start;      /* when it began, or the end of that range; 0: unknown */
    int64_t end;        /* when it ended or last happened; 0: unknown, or it was one moment */

    /* Set by events.c. */
    const char *target, *time, *at, *end_time, *signature;
    double duration, age;
};

typedef VEC(struct event_row) event_rows;

/* Adds a row with no other values. The pointer lasts until the next is added. */
struct event_row *event_row_add(event_rows *rows, const char *kind, int64_t start);

/* A metric's time as a row has it; 0 if it is out of range. */
int64_t event_row_time(double seconds);

/* Linux's name for a signal, such as "SIGSEGV"; NULL if it has none. */
const char *events_signal_name(double number);

/* From the collector's account, and from system.json. */
void process_events_add(struct facts *facts, event_rows *rows);

/* From Kubernetes' pods and events. */
void pod_events_add(struct facts *facts, event_rows *rows);

/* From the logs, metrics and records that rule files name under `events`. */
void declared_events_add(struct facts *facts, event_rows *rows);
