/* Updates our own manifests to match the files that have been redacted again. */
#pragma once

#include "rewrite/staging.h"

/* Gives each manifest, finished or still a journal, a replacement with the new sizes and checksums. If there is only
 * one manifest, `counts` are added to its counts of redactions. */
void manifest_checksums_update(struct staging *staging, const cJSON *counts);
