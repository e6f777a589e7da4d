#include "watch/builtin_metric.h"

#define VALUE_COLUMN(metric, name, type, description) \
    [metric] = {name, type, offsetof(struct builtin_values, values) + (metric) * sizeof(double), description, NULL}

/* clang-format off */
#define VALUE_COLUMNS \
    VALUE_COLUMN(BUILTIN_CPU, "cpu", TYPE_SHARE, "the CPU in use, where 100% is one core"), \
    VALUE_COLUMN(BUILTIN_RSS, "rss", TYPE_BYTES, "the resident memory"), \
    VALUE_COLUMN(BUILTIN_GOROUTINES, "goroutines", TYPE_NUMBER, "the number of goroutines"), \
    VALUE_COLUMN(BUILTIN_HEAP, "heap", TYPE_BYTES, "the Go heap in use"), \
    VALUE_COLUMN(BUILTIN_THREADS, "threads", TYPE_NUMBER, "the number of threads"), \
    VALUE_COLUMN(BUILTIN_DESCRIPTORS, "descriptors", TYPE_NUMBER, "the open file descriptors"), \
    VALUE_COLUMN(BUILTIN_MEMORY, "memory", TYPE_BYTES, "the memory that counts against the limit"), \
    VALUE_COLUMN(BUILTIN_UPTIME, "uptime", TYPE_DURATION, "the time since the process started"), \
    VALUE_COLUMN(BUILTIN_CPU_LIMIT, "cpu_limit", TYPE_SHARE, "the CPU that may be used"), \
    VALUE_COLUMN(BUILTIN_MEMORY_LIMIT, "memory_limit", TYPE_BYTES, "the memory that may be used"), \
    VALUE_COLUMN(BUILTIN_DESCRIPTOR_LIMIT, "descriptor_limit", TYPE_NUMBER, "the file descriptors that may be open")
/* clang-format on */

static const struct schema_column present[] = {
    VALUE_COLUMNS, [BUILTIN_UP] = COLUMN(builtin_values, up, TYPE_BOOLEAN, "whether it answers"), {0}};
static const struct schema_column past[] = {VALUE_COLUMNS, {0}};

const struct schema builtin_metric_schema = {"now", "the latest readings", sizeof(struct builtin_values), present};
const struct schema builtin_metric_past_schema = {"past", "earlier readings", sizeof(struct builtin_values), past};

const struct builtin_metric_source builtin_metric_sources[BUILTIN_COUNT] = {
    [BUILTIN_CPU] = {{"process_cpu_seconds_total"}, BUILTIN_IS_RATE},
    [BUILTIN_RSS] = {{"process_resident_memory_bytes"}, BUILTIN_IS_LEVEL},
    [BUILTIN_GOROUTINES] = {{"go_goroutines", "*.runtime.num_goroutines"}, BUILTIN_IS_LEVEL},
    [BUILTIN_HEAP] = {{"go_memstats_heap_alloc_bytes", "*.runtime.alloc_bytes", "memstats.HeapAlloc"},
                      BUILTIN_IS_LEVEL},
    [BUILTIN_THREADS] = {{"go_threads"}, BUILTIN_IS_LEVEL},
    [BUILTIN_DESCRIPTORS] = {{"process_open_fds"}, BUILTIN_IS_LEVEL},
    [BUILTIN_UPTIME] = {{"process_start_time_seconds"}, BUILTIN_IS_AGE},
    [BUILTIN_CPU_LIMIT] = {{"go_sched_gomaxprocs_threads"}, BUILTIN_IS_LEVEL},
    [BUILTIN_DESCRIPTOR_LIMIT] = {{"process_max_fds"}, BUILTIN_IS_LEVEL},
};
