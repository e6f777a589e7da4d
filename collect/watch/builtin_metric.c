#include "watch/builtin_metric.h"

#define AMOUNT(figure, name, type, meaning) \
    [figure] = {name, type, offsetof(struct builtin_values, values) + (figure) * sizeof(double), meaning}

/* clang-format off */
#define AMOUNTS \
    AMOUNT(BUILTIN_CPU, "cpu", TYPE_SHARE, "the CPU in use, where 100% is one core"), \
    AMOUNT(BUILTIN_RSS, "rss", TYPE_BYTES, "the resident memory"), \
    AMOUNT(BUILTIN_GOROUTINES, "goroutines", TYPE_NUMBER, "the number of goroutines"), \
    AMOUNT(BUILTIN_HEAP, "heap", TYPE_BYTES, "the Go heap in use"), \
    AMOUNT(BUILTIN_THREADS, "threads", TYPE_NUMBER, "the number of threads"), \
    AMOUNT(BUILTIN_DESCRIPTORS, "descriptors", TYPE_NUMBER, "the open file descriptors"), \
    AMOUNT(BUILTIN_MEMORY, "memory", TYPE_BYTES, "the memory that counts against the limit"), \
    AMOUNT(BUILTIN_UPTIME, "uptime", TYPE_DURATION, "the time since the process started"), \
    AMOUNT(BUILTIN_CPU_LIMIT, "cpu_limit", TYPE_SHARE, "the CPU that may be used"), \
    AMOUNT(BUILTIN_MEMORY_LIMIT, "memory_limit", TYPE_BYTES, "the memory that may be used"), \
    AMOUNT(BUILTIN_DESCRIPTOR_LIMIT, "descriptor_limit", TYPE_NUMBER, "the file descriptors that may be open")
/* clang-format on */

static const struct schema_column present[] = {
    AMOUNTS, [BUILTIN_UP] = COLUMN(builtin_values, up, TYPE_BOOLEAN, "whether it answers"), {0}};
static const struct schema_column past[] = {AMOUNTS, {0}};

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
