/* Detects a .NET runtime or a JVM in a target's process. */
#pragma once

#include "core/target.h"

/* Sets `target->runtime`. Call it when the target has been given its process, before any source opens. */
void target_runtime_detect(struct target *target);
