/* Converts a process's EventPipe traces to pprof files and Prometheus text in the bundle. */
#pragma once

#include "core/target.h"
#include "formats/nettrace/nettrace.h"

/* If everything is stored, the manifest marks the target's traces as decoded, so that triage does not count them
 * twice. With `is_sampled`, the kernel has sampled the CPU, and the traces' CPU profile is left out. */
void trace_export_store(struct target *target, struct nettrace *process, bool is_sampled);
