/* A watch that can't read a metric in its condition would wait forever. This reports that at the start. */
#pragma once

#include "watch/trigger.h"

/* Warns once about each target that lacks a metric. It is an error if all targets lack the same built-in metric. */
struct error *missing_metrics_report(struct watch_trigger *const *triggers, size_t count) MUST_USE;
