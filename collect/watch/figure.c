#include "watch/figure.h"

#define AMOUNT(figure, name, type, meaning) \
    [figure] = {name, type, offsetof(struct figures, amounts) + (figure) * sizeof(double), meaning}

/* clang-format off */
#define AMOUNTS \
    AMOUNT(FIGURE_CPU, "cpu", TYPE_SHARE, "the CPU in use, where 100% is one core"), \
    AMOUNT(FIGURE_RSS, "rss", TYPE_BYTES, "the resident memory"), \
    AMOUNT(FIGURE_GOROUTINES, "goroutines", TYPE_NUMBER, "the number of goroutines"), \
    AMOUNT(FIGURE_HEAP, "heap", TYPE_BYTES, "the Go heap in use"), \
    AMOUNT(FIGURE_THREADS, "threads", TYPE_NUMBER, "the number of threads"), \
    AMOUNT(FIGURE_DESCRIPTORS, "descriptors", TYPE_NUMBER, "the open file descriptors"), \
    AMOUNT(FIGURE_MEMORY, "memory", TYPE_BYTES, "the memory that counts against the limit"), \
    AMOUNT(FIGURE_UPTIME, "uptime", TYPE_DURATION, "the time since the process started"), \
    AMOUNT(FIGURE_CPU_LIMIT, "cpu_limit", TYPE_SHARE, "the CPU that may be used"), \
    AMOUNT(FIGURE_MEMORY_LIMIT, "memory_limit", TYPE_BYTES, "the memory that may be used"), \
    AMOUNT(FIGURE_DESCRIPTOR_LIMIT, "descriptor_limit", TYPE_NUMBER, "the file descriptors that may be open")
/* clang-format on */

static const struct schema_column present[] = {
    AMOUNTS, [FIGURE_UP] = COLUMN(figures, up, TYPE_BOOLEAN, "whether it answers"), {0}};
static const struct schema_column past[] = {AMOUNTS, {0}};

const struct schema figure_schema = {"now", "the latest readings", sizeof(struct figures), present};
const struct schema figure_past_schema = {"past", "earlier readings", sizeof(struct figures), past};

const struct figure_source figure_sources[FIGURE_COUNT] = {
    [FIGURE_CPU] = {{"process_cpu_seconds_total"}, FIGURE_IS_RATE},
    [FIGURE_RSS] = {{"process_resident_memory_bytes"}, FIGURE_IS_LEVEL},
    [FIGURE_GOROUTINES] = {{"go_goroutines", "*.runtime.num_goroutines"}, FIGURE_IS_LEVEL},
    [FIGURE_HEAP] = {{"go_memstats_heap_alloc_bytes", "*.runtime.alloc_bytes", "memstats.HeapAlloc"}, FIGURE_IS_LEVEL},
    [FIGURE_THREADS] = {{"go_threads"}, FIGURE_IS_LEVEL},
    [FIGURE_DESCRIPTORS] = {{"process_open_fds"}, FIGURE_IS_LEVEL},
    [FIGURE_UPTIME] = {{"process_start_time_seconds"}, FIGURE_IS_AGE},
    [FIGURE_CPU_LIMIT] = {{"go_sched_gomaxprocs_threads"}, FIGURE_IS_LEVEL},
    [FIGURE_DESCRIPTOR_LIMIT] = {{"process_max_fds"}, FIGURE_IS_LEVEL},
};
