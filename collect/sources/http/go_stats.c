#include "sources/http/go_stats.h"

#include <math.h>

#include "base/alloc.h"
#include "parse/regex.h"

enum { MAX_KEYS = 4, WINDOW_BYTES = 64 << 10, MAX_ENTRY_BYTES = 128 };

/* The text before each number in MemStats, expvar, Prometheus text and go-metrics. A key of a text format starts with
 * a newline, and a JSON key does not. */
static const char *const keys[GO_STAT_COUNT][MAX_KEYS] = {
    [GO_GOROUTINES] = {"\ngo_goroutines ", ".runtime.num_goroutines\""},
    [GO_RSS] = {"\nprocess_resident_memory_bytes "},
    [GO_SYS] = {"\n# Sys = ", "\"Sys\":", "\ngo_memstats_sys_bytes ", ".runtime.sys_bytes\""},
    [GO_STACK_BYTES] = {"\n# Stack = ", "\"StackInuse\":", "\ngo_memstats_stack_inuse_bytes "},
    [GO_HEAP_ALLOC] = {"\n# HeapAlloc = ", "\"HeapAlloc\":", "\ngo_memstats_heap_alloc_bytes "},
    [GO_HEAP_OBJECTS] = {"\n# HeapObjects = ", "\"HeapObjects\":", "\ngo_memstats_heap_objects ",
                         ".runtime.heap_objects\""},
    [GO_HEAP_IDLE] = {"\n# HeapIdle = ", "\"HeapIdle\":", "\ngo_memstats_heap_idle_bytes "},
    [GO_HEAP_RELEASED] = {"\n# HeapReleased = ", "\"HeapReleased\":", "\ngo_memstats_heap_released_bytes "},
    [GO_TOTAL_ALLOC] = {"\n# TotalAlloc = ", "\"TotalAlloc\":", "\ngo_memstats_alloc_bytes_total "},
    [GO_GC_COUNT] = {"\n# NumGC = ", "\"NumGC\":", "\ngo_gc_duration_seconds_count "},
    [GO_FORCED_GC_COUNT] = {"\n# NumForcedGC = ", "\"NumForcedGC\":"},
    [GO_MAX_PROCS] = {"\ngo_sched_gomaxprocs_threads "},
};

struct go_stats go_stats_none(void) {
    struct go_stats stats;
    for (size_t i = 0; i < GO_STAT_COUNT; i++)
        stats.values[i] = NAN;
    return stats;
}

/* The pattern requires a byte after the number, because one at the end of the window may continue in the next. */
static double number_after(struct regex *number, struct bytes window, const char *key) {
    ptrdiff_t at = bytes_find(window, key);
    if (at < 0)
        return NAN;
    struct bytes rest = bytes_prefix(bytes_skip(window, (size_t)at + strlen(key)), MAX_ENTRY_BYTES / 2);
    double value = NAN;
    if (!regex_matches(number, rest) || !bytes_to_double(regex_group(number, 1), &value) || !isfinite(value))
        return NAN;
    return value;
}

/* Metrics can have hundreds of megabytes, of which few lines are the runtime's. */
static bool may_have_text_keys(struct bytes window) {
    return bytes_contains(window, "\ngo_") || bytes_contains(window, "\nprocess_") ||
           bytes_contains(window, "\n# runtime.MemStats");
}

static void read_window(struct go_stats *stats, struct regex *number, struct bytes window, bool is_json) {
    for (size_t stat = 0; stat < GO_STAT_COUNT; stat++) {
        for (size_t i = 0; i < MAX_KEYS && keys[stat][i] && isnan(stats->values[stat]); i++) {
            bool is_json_key = keys[stat][i][0] != '\n';
            if (is_json_key == is_json)
                stats->values[stat] = number_after(number, window, keys[stat][i]);
        }
    }
}

struct go_stats go_stats_read(struct stream *content) {
    struct go_stats stats = go_stats_none();
    AUTO(regex) number = regex_must_compile("^(?:,\\s*\"Value\":)?\\s*(\\d[\\d.e+]*)[^\\d.e+]");
    bool is_json = bytes_starts_with(stream_peek(content, 1), "{");
    while (true) {
        struct bytes window = stream_peek(content, WINDOW_BYTES);
        if (window.length && (is_json || may_have_text_keys(window)))
            read_window(&stats, number, window, is_json);
        if (window.length < WINDOW_BYTES)
            break;
        stream_skip(content, window.length - MAX_ENTRY_BYTES); /* the windows overlap by one entry */
    }
    return stats;
}

/* <tr><td>12</td><td><a href='goroutine?debug=1'>goroutine</a></td></tr> */
double go_stats_index_goroutines(struct bytes page) {
    AUTO(regex) row = regex_must_compile("(?<!\\d)(\\d{1,12})(?:</td>)?<td><a href=['\"]?goroutine\\?");
    double count = NAN;
    if (!regex_matches(row, page) || !bytes_to_double(regex_group(row, 1), &count))
        return NAN;
    return count;
}

struct gc_times go_stats_gc_times(struct bytes memstats, int64_t until) {
    static const char key[] = "\n# PauseEnd = [";
    struct gc_times times = {0};
    ptrdiff_t at = bytes_find(memstats, key);
    if (at < 0)
        return times;
    struct bytes rest = bytes_skip(memstats, (size_t)at + strlen(key));
    struct bytes ring = bytes_cut(&rest, ']');
    bool has_unused_slot = false;
    int64_t time = 0;
    while (bytes_to_int(bytes_word(&ring), &time)) {
        if (time == 0)
            has_unused_slot = true;
        if (time <= 0 || time > until)
            continue;
        times.previous = MAX(times.previous, MIN(times.last, time));
        times.last = MAX(times.last, time);
        if (!times.first || time < times.first)
            times.first = time;
    }
    if (!has_unused_slot)
        times.first = 0;
    return times;
}
