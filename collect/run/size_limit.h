/* --max-size: drops the least useful files until the archive fits. */
#pragma once

#include "run/run.h"

/* Call it when the spool and the manifest are otherwise final. It lists the dropped files in the manifest, and tells
 * the user. */
void size_limit_apply(struct run *run, uint64_t max_bytes);
