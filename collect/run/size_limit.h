/* --max-size: makes the archive fit, by leaving out the least useful evidence first. */
#pragma once

#include "run/run.h"

/* All else must be in the spool and the manifest. What goes is entered under `dropped` and told to the user. */
void size_limit_apply(struct run *run, uint64_t most);
