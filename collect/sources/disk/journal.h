/* --unit: follows systemd's journal through this machine's own journalctl, which can read whatever format its journald
 * writes. The functions have the contracts of the hooks in sources/source.h. */
#pragma once

#include "sources/disk/disk.h"

struct journal;

void journal_describe(const struct target *target, struct dry_run_plan *plan);

/* `activity` is borrowed, and updated. */
struct journal *journal_open(struct target *target, struct service_activity *activity);
void journal_stop(struct journal *journal);
bool journal_is_busy(const struct journal *journal);
void journal_close(struct journal *journal);
