/* Finds likely mistakes in rule files that load without an error. */
#pragma once

#include "engine/rulebook.h"

/* Returns "FILE:LINE:COLUMN: message" for each, in `arena`. `is_command` validates the first word of `reproduce`. */
struct texts rule_lint(struct arena *arena, const struct rulebook *book, bool (*is_command)(const char *name));
