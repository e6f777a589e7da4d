/* The fact tables that describe one target's profiles, metrics, logs and host. Each file defines a row struct, a
 * function that makes the rows, and the columns that rules can name. `cprof-triage rules explain TABLE` prints the
 * columns' descriptions.
 *
 * Two subfolders build on these tables: events/ has what happened to the target, and compare/ compares it with its
 * baseline and its peers. */
#pragma once

#include "facts/facts.h"

/* The target and the capture as a whole. */
extern const struct fact_table target_table, capture_table;

/* CPU profiles. */
extern const struct fact_table cpu_table, cpu_operations_table, cpu_work_table, cpu_sites_table, cpu_functions_table,
    cpu_roots_table;

/* Snapshots of goroutines and threads. */
extern const struct fact_table waits_table, goroutines_table, goroutines_groups_table, goroutines_growth_table,
    goroutines_leaked_table, threads_groups_table;

/* Memory and exceptions. */
extern const struct fact_table heap_table, heap_sites_table, heap_growth_table, heap_total_table, heap_deltas_table,
    allocations_sites_table, exceptions_sites_table;

/* Time spent blocked. */
extern const struct fact_table locks_contention_table, blocked_sites_table, wall_sites_table, io_sites_table;

/* Go execution traces. */
extern const struct fact_table trace_totals_table, trace_waits_table, trace_delays_table, trace_syscalls_table,
    trace_assists_table, trace_pauses_table, trace_spawns_table;

/* Metrics and logs. */
extern const struct fact_table gauges_table, logs_templates_table, requests_table;

/* The host. */
extern const struct fact_table host_disks_table, host_filesystems_table, host_processes_table;
