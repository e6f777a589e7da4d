/* Chooses the run's targets: those that the user named, or else what the environment or this machine has. */
#pragma once

#include "run/run.h"

/* Sends nothing, but for what asks a cluster for its members or pods. */
struct error *target_selection_run(struct run *run) MUST_USE;
