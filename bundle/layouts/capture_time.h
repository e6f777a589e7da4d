/* Works out when each file was captured. Many, such as a scrape of metrics, have no time in them.
 *
 * In order of preference, a member's time is: what the layout set; the earliest time in its content; the time of the
 * profiles that were captured with it, unless its path has a time that disagrees; a time in its path. */
#pragma once

#include "layouts/bundle_dir.h"

/* Sets the time of each member that has none, and the start and duration of `dir` if they are unknown. */
void capture_time_assign(struct bundle_dir *dir);

/* The time in a file's or folder's name, as a date or as a Unix time; or 0. */
int64_t capture_time_in_name(struct bytes name);

/* The time of the earliest profile, or 0. */
int64_t capture_time_of_first_profile(const struct bundle_dir *dir);
