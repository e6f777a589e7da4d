/* Detects that the target's process restarted during the capture. */
#pragma once

#include "facts/facts.h"

/* The midpoint between the readings on either side of the last restart, or 0 if there was none. */
int64_t restart_find_time(struct facts *facts);

/* The only profiles that restart_find_time reads. */
#define RESTART_PROFILE_KIND PROFILE_HEAP
