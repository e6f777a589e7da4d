/* Where a team's rules are found without --rules. */
#pragma once

#include "cli/flags.h"

/* The rule files and folders to load, in order: /etc/cprof/rules and $XDG_CONFIG_HOME/cprof/rules where they hold rule
 * files, and then `given`. CPROF_RULES, a list with colons, takes the place of the two folders, even if it is empty. */
struct string_list rule_paths_list(struct arena *arena, struct string_list given);
