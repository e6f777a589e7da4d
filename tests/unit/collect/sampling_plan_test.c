#include "sources/native/cpu/sampling_plan.h"

#include "base/timestamp.h"
#include "support/test.h"

#define BASE_PERIOD (SECOND / 97)

static struct sampling_plan plan_for(double timer_cost, int64_t max_period) {
    return sampling_plan_make((struct sampling_needs){BASE_PERIOD, max_period, 30 * SECOND, timer_cost});
}

static void a_usual_process_is_sampled_without_a_pause(void **state) {
    struct sampling_plan plan = plan_for(0.01, BASE_PERIOD);
    assert_int_equal(plan.parts, 1);
    assert_int_equal(plan.period, BASE_PERIOD);
}

/* Even a process whose timers would take all of its time. */
static void the_timers_never_cost_four_percent(void **state) {
    for (int percent = 0; percent <= 100; percent++) {
        double cost = percent / 100.0;
        struct sampling_plan plan = plan_for(cost, BASE_PERIOD);
        double on = 1 / (double)plan.parts;
        double cost_while_off = plan.close_between_bursts ? 0 : cost / 4;
        assert_true(on * cost + (1 - on) * cost_while_off < 0.04);
    }
}

static void short_threads_get_a_short_period_and_no_more_samples(void **state) {
    struct sampling_plan plan = plan_for(0, MILLISECOND / 2);
    assert_in_range(plan.period, MILLISECOND / 4, MILLISECOND / 2);
    assert_in_range(plan.period * plan.parts, BASE_PERIOD - plan.parts, BASE_PERIOD);
}

static void the_period_has_a_minimum(void **state) {
    assert_true(plan_for(0, 0).period >= MILLISECOND / 10);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_usual_process_is_sampled_without_a_pause),
        cmocka_unit_test(the_timers_never_cost_four_percent),
        cmocka_unit_test(short_threads_get_a_short_period_and_no_more_samples),
        cmocka_unit_test(the_period_has_a_minimum),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
