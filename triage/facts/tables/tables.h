/* The fact tables, each in the file that its name starts with. */
#pragma once

#include "facts/facts.h"

extern const struct fact_table target_table, capture_table, events_table;
extern const struct fact_table cpu_table, cpu_operations_table, cpu_work_table, cpu_functions_table;
extern const struct fact_table goroutines_table, goroutines_groups_table, goroutines_growth_table,
    goroutines_leaked_table;
extern const struct fact_table heap_table, heap_sites_table, heap_growth_table;
extern const struct fact_table allocations_sites_table, exceptions_sites_table; /* typed.c */
extern const struct fact_table locks_contention_table;
extern const struct fact_table cpu_sites_table, blocked_sites_table, io_sites_table;
extern const struct fact_table threads_groups_table, threads_locks_table;
extern const struct fact_table trace_totals_table, trace_groups_table, trace_delays_table, trace_syscalls_table,
    trace_assists_table, trace_pauses_table, trace_spawns_table;
extern const struct fact_table logs_templates_table, crashes_table, requests_table;
extern const struct fact_table host_disks_table, host_filesystems_table, host_processes_table;

/* When the process last started anew within the capture; 0 if it did not. */
int64_t target_restart(struct facts *facts);

/* The columns that a `struct trend trend` in a row gives. `what` is the thing counted. */
#define TREND_COLUMN(row, field, type, meaning) \
    { #field, type, offsetof(struct row, trend.field), meaning }
#define TREND_COLUMNS(row, type, rate_type, what) \
    TREND_COLUMN(row, first, type, what " in the first snapshot"), \
        TREND_COLUMN(row, last, type, what " in the last snapshot"), \
        TREND_COLUMN(row, least, type, what " at the lowest"), TREND_COLUMN(row, most, type, what " at the highest"), \
        TREND_COLUMN(row, median, type, what " in the median snapshot"), \
        TREND_COLUMN(row, rate, rate_type, "the robust slope of " what), \
        TREND_COLUMN(row, growth, type, "that slope over the whole capture"), \
        TREND_COLUMN(row, rising, TYPE_SHARE, "the share of the steps between snapshots that go up"), \
        TREND_COLUMN(row, falling, TYPE_SHARE, "the share of those that go down"), \
        TREND_COLUMN(row, recent, TYPE_SHARE, \
                     "the slope over the last third as a share of the whole; near 0 once level")
