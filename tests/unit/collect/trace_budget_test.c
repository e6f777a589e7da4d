#include "sources/native/heap/trace_budget.h"

#include "base/timestamp.h"
#include "support/test.h"

#define STEP (50 * MILLISECOND)

/* When tracing ends in a run of two minutes, if from `start` on it takes that share of a core. */
static int64_t end_of_tracing(double core_share, int64_t start, double share) {
    struct trace_budget budget = trace_budget_start(0, 2 * MINUTE);
    int64_t now = STEP;
    for (; now < 2 * MINUTE; now += STEP)
        if (!trace_budget_update(&budget, now, (int64_t)(share * (double)MAX(0, now - start)), core_share))
            break;
    return now;
}

static void a_small_cost_lasts_the_whole_run(void **state) {
    assert_int_equal(end_of_tracing(1, 0, 0.03), 2 * MINUTE);
}

static void a_moderate_cost_lasts_until_it_is_four_percent_of_the_run(void **state) {
    assert_in_range(end_of_tracing(1, 0, 0.2), 24 * SECOND, 24 * SECOND + STEP);
}

static void a_process_that_turns_busy_is_let_go_at_once(void **state) {
    assert_in_range(end_of_tracing(1, MINUTE, 0.95), MINUTE, MINUTE + 3 * STEP);
}

static void one_that_gets_a_part_of_a_core_is_let_go_at_a_lower_cost(void **state) {
    assert_in_range(end_of_tracing(0.25, MINUTE, 0.24), MINUTE, MINUTE + 3 * STEP);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_cost_lasts_the_whole_run),
        cmocka_unit_test(a_moderate_cost_lasts_until_it_is_four_percent_of_the_run),
        cmocka_unit_test(a_process_that_turns_busy_is_let_go_at_once),
        cmocka_unit_test(one_that_gets_a_part_of_a_core_is_let_go_at_a_lower_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
