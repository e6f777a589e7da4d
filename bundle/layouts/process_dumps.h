/* A log may hold the dumps of several processes: those of several pods, or of one that restarted. */
#pragma once

#include "layouts/layout.h"

/* In each target, the process with the largest dump stays. The next largest become targets of their own, so that each
 * is judged, and none is compared with another as if time had passed. Members must have their targets. */
void process_dumps_split(struct bundle_dir *site);
