/* Arranges one target's findings in trees, each effect under its cause.
 *
 * A finding can be the cause of another if the cause graph has an edge between their resources and the edge's condition
 * holds, or if its rule lists the other under `explains`. Each finding takes the most important cause that would not
 * close a cycle. The least important findings are assigned first, so when two explain each other, the more important
 * one becomes the cause. */
#pragma once

#include "engine/finding.h"

/* Sets each finding's `cause` and `effects`, and leaves only the root causes in the list. A finding that repeats
 * another is dropped. */
void root_cause_assign(finding_list *findings, struct expr_env *env, const struct weights *weights);
