/* The fact tables. */
#pragma once

#include "facts/facts.h"

extern const struct fact_table target_table, capture_table, events_table;
extern const struct fact_table cpu_table, cpu_operations_table, cpu_work_table, cpu_functions_table, cpu_roots_table;
extern const struct fact_table goroutines_table, waits_table, goroutines_groups_table, goroutines_growth_table,
    goroutines_leaked_table;
extern const struct fact_table heap_table, heap_sites_table, heap_growth_table, heap_total_table, heap_deltas_table;
extern const struct fact_table allocations_sites_table, exceptions_sites_table;
extern const struct fact_table locks_contention_table;
extern const struct fact_table cpu_sites_table, blocked_sites_table, wall_sites_table, io_sites_table;
extern const struct fact_table threads_groups_table, gauges_table;
extern const struct fact_table trace_totals_table, trace_waits_table, trace_delays_table, trace_syscalls_table,
    trace_assists_table, trace_pauses_table, trace_spawns_table;
extern const struct fact_table logs_templates_table, crashes_table, requests_table;
extern const struct fact_table host_disks_table, host_filesystems_table, host_processes_table;

/* When the process last started anew within the capture; 0 if it did not. */
int64_t restart_find_time(struct facts *facts);
