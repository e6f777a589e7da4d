/* The tables of what happened to a target.
 *
 * `crashes` has the panics, signals and OOM kills that logs report, a row for each bug. `events` has everything else
 * with a time. events.c gathers its rows from the three sources below, and formats their times. */
#pragma once

#include "facts/tables/events/event_row.h"

extern const struct fact_table events_table, crashes_table;

/* Exits, restarts, stops and outages, from the collector's manifest and from system.json. */
void process_events_add(struct facts *facts, event_rows *rows);

/* Container states and warnings, from Kubernetes' pods and events. */
void pod_events_add(struct facts *facts, event_rows *rows);

/* The events that rule files declare under `events`, from logs, metrics and records. */
void declared_events_add(struct facts *facts, event_rows *rows);
