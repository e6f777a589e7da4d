/* A watch that can't see what it waits for would wait for ever. This says so at the start. */
#pragma once

#include "watch/trigger.h"

/* Warns once of each target that lacks a figure or a metric. It is an error if all lack the same figure. */
struct error *missing_metrics_report(struct watch_trigger *const *sentries, size_t count) MUST_USE;
