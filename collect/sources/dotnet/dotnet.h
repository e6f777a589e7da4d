/* .NET processes, through the runtime's diagnostics socket. */
#pragma once

#include "core/target.h"

/* Whether the runtime in the process can be asked for its threads' stacks. */
bool dotnet_can_attach(pid_t pid);
