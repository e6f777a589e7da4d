/* The system folder reads the state of this machine from /proc and /sys.
 *
 * This file builds system.json from host_stats, process_stats, cgroup, top_tasks and command_line; process_tree adds
 * the totals over a process's descendants. listener finds the process behind an address, runtime_detect says what a
 * process runs on, and process_list is the table of `cprof-debug ps`. The readers below all of those are procfs,
 * proc_maps, tcp_table and descendants.
 *
 * Nothing here reads a process's environment. A call that can hang, on a dead mount or a stuck process, goes through
 * blocking_call. */
#pragma once

#include <sys/types.h>

#include "parse/json.h"
#include "system/listener.h"
#include "system/runtime_detect.h"

/* How many cores a process may use, by its affinity and its cgroup's quota. NaN if neither is known. */
double system_usable_cores(pid_t pid);

/* Remembers the CPU time of each process and thread, to find the busiest since the previous snapshot.
 * Make one for each target when the run starts. */
struct system_sampler;

struct system_sampler *system_sampler_new(void);
void system_sampler_free(struct system_sampler *sampler);
DEFINE_AUTO(system_sampler, system_sampler_free)

/* Returns one system.json. The caller owns it and must redact it, because it has command lines. `pid` is the
 * target's, or 0 for the host alone. What cannot be read is left out.
 *
 * It runs synchronously, and usually takes a few milliseconds. The first time that a mount or a process does not
 * respond, it waits for blocking_call's timeout of 0.1 s. */
cJSON *system_snapshot(struct system_sampler *sampler, pid_t pid);
