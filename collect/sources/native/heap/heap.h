/* The heap folder makes heap profiles from sampled allocations. It has two sources:
 *
 * - heap_preload.c is for a command that the collector starts. preload_library installs the library of ../preload, and
 *   shm_reader receives its samples. This costs the program little.
 * - heap_uprobes.c is for a process that is already running. malloc_trace finds the allocator with entry_points, and
 *   traces it with uprobes and uprobe_program. Each call traps into the kernel, so trace_budget limits the delay.
 *
 * Both record allocations and frees in an alloc_table, which writes the profile. */
#pragma once

#include "sources/source.h"

extern const struct source heap_preload_source, heap_uprobes_source;
