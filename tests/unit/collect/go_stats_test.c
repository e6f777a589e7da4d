#include "support/test.h"

#include <math.h>

#include "sources/http/go_cost.h"
#include "sources/http/go_stats.h"

static double read_stat(struct bytes text, enum go_stat stat) {
    AUTO(stream) in = stream_from_bytes(text);
    return go_stats_read(in).values[stat];
}

static void each_format_gives_its_numbers(void **state) {
    static const struct {
        const char *text;
        enum go_stat stat;
        double value;
    } cases[] = {
        {"# TYPE go_goroutines gauge\ngo_goroutines 1.5e+06\n", GO_GOROUTINES, 1500000},
        {"{\"Gauges\":[{\"Name\":\"nomad.runtime.num_goroutines\",\"Value\":71,\"Labels\":{}}]}", GO_GOROUTINES, 71},
        {"{\"memstats\": {\"HeapSys\":9,\"Sys\":12,\"HeapAlloc\":5}}", GO_SYS, 12},
        {"\n# runtime.MemStats\n# Stack = 4096 / 8192\n", GO_STACK_BYTES, 4096},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_true(read_stat(bytes_of(cases[i].text), cases[i].stat) == cases[i].value);
    assert_true(isnan(read_stat(bytes_of("\ngo_goroutines 12"), GO_GOROUTINES)));
    assert_true(isnan(read_stat(bytes_of("\ngo_goroutines 1e999\n"), GO_GOROUTINES)));
}

static void a_number_is_found_wherever_a_window_ends(void **state) {
    for (int padding = (64 << 10) - 160; padding < (64 << 10) + 8; padding += 3) {
        AUTO_FREE char *text = xasprintf("#%*s\ngo_goroutines 123456\n", padding, "");
        assert_true(read_stat(bytes_of(text), GO_GOROUTINES) == 123456);
    }
}

static void gc_times_come_from_a_ring_in_any_position(void **state) {
    struct gc_times young = go_stats_gc_times(bytes_of("\n# PauseEnd = [10 20 30 0 0]\n"), 100);
    assert_true(young.first == 10 && young.previous == 20 && young.last == 30);
    struct gc_times wrapped = go_stats_gc_times(bytes_of("\n# PauseEnd = [50 60 20 30 40]\n"), 55);
    assert_true(wrapped.first == 0 && wrapped.previous == 40 && wrapped.last == 50);
}

/* The figures are the rise of TotalAlloc for one request. */
static void no_prediction_is_below_what_was_measured(void **state) {
    const double mib = 1 << 20;
    assert_true(go_cost_goroutine_profile(100000, 5) >= 36 * mib);
    assert_true(go_cost_goroutine_profile(100000, 24) >= 91 * mib);
    assert_true(go_cost_goroutine_profile(9900, go_cost_max_depth(8192)) >= 51 * mib);
    assert_true(go_cost_trace(100000) >= 43 * mib);
    assert_true(go_cost_dump(9900, 124, 20) >= 127 * mib);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_gives_its_numbers),
        cmocka_unit_test(a_number_is_found_wherever_a_window_ends),
        cmocka_unit_test(gc_times_come_from_a_ring_in_any_position),
        cmocka_unit_test(no_prediction_is_below_what_was_measured),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
