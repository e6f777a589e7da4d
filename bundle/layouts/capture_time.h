/* When each file of a site was captured, for the many that don't say. */
#pragma once

#include "layouts/layout.h"

/* Gives each member that has no time the best one known, and the site its start and duration if it has none. */
void capture_time_assign(struct bundle_dir *site);

/* The time in a file's or folder's name, as a date or as seconds since 1970; or 0. */
int64_t capture_time_in_name(struct bytes name);

/* When the earliest of the site's profiles was taken; or 0. */
int64_t capture_time_of_first_profile(const struct bundle_dir *site);
