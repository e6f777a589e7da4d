/* Keeps our own manifests true of the files that have been redacted again. */
#pragma once

#include "rewrite/staging.h"

/* Gives each of them, finished or still a journal, a replacement with the new sizes and checksums. Where there is
 * only one, `counts` are added to its own. */
void manifest_checksums_update(struct staging *staging, const cJSON *counts);
