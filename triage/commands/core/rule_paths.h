/* Finds the user's rule files. */
#pragma once

#include "cli/flags.h"

/* Returns the rule files and folders to load, in order: /etc/cprof/rules and $XDG_CONFIG_HOME/cprof/rules if they hold
 * rule files, and then `given`. If CPROF_RULES is set, even to nothing, its colon-separated list replaces the two. */
struct string_list rule_paths_list(struct arena *arena, struct string_list given);
