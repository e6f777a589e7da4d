/* What loads in a rule file, and yet can only be a mistake. */
#pragma once

#include "engine/rulebook.h"

/* "FILE:LINE:COLUMN: message" for each, in `arena`. `is_command` knows what `reproduce` may start with. */
struct texts rule_lint(struct arena *arena, const struct rulebook *book, bool (*is_command)(const char *name));
