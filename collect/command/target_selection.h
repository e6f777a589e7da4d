/* Chooses the run's targets: those that the user named, or else those in the environment, or else the products that
 * listen on their default ports here, or else just this machine. */
#pragma once

#include "run/run.h"

/* It sends no requests, except those that ask a cluster for its members or pods. */
struct error *target_selection_run(struct run *run) MUST_USE;
