/* --members: asks the run's one target for the other members of its cluster, and makes targets of them. */
#pragma once

#include "core/target_list.h"

struct error *members_add_targets(struct target_list *targets) MUST_USE;
