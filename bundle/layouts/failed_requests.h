/* Turns a collector's failed requests into problems and outages.
 *
 * A service that dies fails every later request, so failures are reported in groups: one problem for each target and
 * reason, and one for all of a target's requests that got no answer.
 *
 * An outage is a run of unanswered requests between two answers. While a service is up, one endpoint can still hang,
 * and a proxy can close a long request. So the run must include a refused connection, or a request from a snapshot in
 * which nothing was answered. */
#pragma once

#include "layouts/bundle_dir.h"

/* Call this after the members have their times, and while they still hold their evidence. */
void failed_requests_report(struct bundle_dir *dir);
