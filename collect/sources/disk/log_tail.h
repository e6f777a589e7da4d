/* --log-file: follows files by name, as `tail -F` does. They are polled, which works on every filesystem.
 * The functions have the contracts of the hooks in sources/source.h. */
#pragma once

#include "sources/disk/disk.h"

struct log_tail;

void log_tail_describe(const struct target *target, struct dry_run_plan *plan);

/* `activity` is borrowed, and updated. */
struct log_tail *log_tail_open(struct target *target, struct service_activity *activity);
void log_tail_stop(struct log_tail *tail);
bool log_tail_is_busy(const struct log_tail *tail);
void log_tail_close(struct log_tail *tail);
