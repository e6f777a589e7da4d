/* --dry-run: every request that a run would send, and every file that it would write. */
#pragma once

#include "run/run.h"

/* Prints them to standard output. The run must have had its preflight. */
void dry_run_print(const struct run *run);
