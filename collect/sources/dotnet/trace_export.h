/* What a process's traces hold, as pprof files and Prometheus text in the bundle. */
#pragma once

#include "core/target.h"
#include "formats/nettrace/nettrace.h"

/* Once all of it is stored, the manifest marks the target's traces as decoded, so that they are not counted again. */
void trace_export_store(struct target *target, struct nettrace *process, bool is_sampled);
