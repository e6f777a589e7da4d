/* From a collector's failed requests to problems and outages.
 *
 * A service that dies fails every later request, so failures are reported in groups: one problem for each target and
 * reason, and one for all of a target's requests that got no answer.
 *
 * An outage is a run of unanswered requests between two answers. One endpoint can hang, and a proxy can cut a long
 * request, while the service is up. So the run must hold a refused connection, or a request of a snapshot at which
 * nothing was answered. */
#pragma once

#include "layouts/layout.h"

/* Call it once the site's members have their times, and while they still hold their evidence. */
void failed_requests_report(struct bundle_dir *site);
