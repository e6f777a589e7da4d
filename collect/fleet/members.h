/* --members: asks the run's one target for the other members of its cluster, and makes targets of them. */
#pragma once

#include "run/run.h"

struct error *members_add_targets(struct run *run) MUST_USE;
