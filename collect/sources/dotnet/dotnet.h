/* The dotnet folder profiles a .NET process through the runtime's diagnostics socket.
 *
 * dotnet.c is the source. It runs the traces of trace_plan, each in an eventpipe_session, and at the end
 * trace_export converts them to pprof files and metrics. dotnet_perf_map gives the native sampler the names of
 * JIT-compiled methods. Below those, ipc_call sends one command, ipc_protocol encodes it, and diagnostics_socket
 * connects. */
#pragma once

#include "core/target.h"

/* Whether the runtime in the process can be asked for its threads' stacks. */
bool dotnet_can_attach(pid_t pid);
