/* .NET processes, through the runtime's diagnostics socket. */
#pragma once

#include "core/target.h"

/* Sets the target's `is_dotnet` and `is_traced`, from /proc alone. */
void dotnet_detect(struct target *target);
