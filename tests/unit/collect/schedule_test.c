#include "support/test.h"

#include "core/schedule.h"

static void the_usual_interval_is_shortened_for_five_snapshots(void **state) {
    assert_int_equal(schedule_plan(10 * MINUTE, 0).interval, 30 * SECOND);
    assert_int_equal(schedule_plan(2 * MINUTE, 0).count, 5);
    assert_int_equal(schedule_plan(10 * SECOND, 0).interval, 2500 * MILLISECOND);
    assert_int_equal(schedule_plan(10 * SECOND, 0).count, 5);
}

static void a_chosen_interval_is_kept_and_the_last_snapshot_is_at_the_end(void **state) {
    struct schedule schedule = schedule_plan(70 * SECOND, 30 * SECOND);
    assert_int_equal(schedule.count, 3);
    assert_int_equal(schedule_due(&schedule, 1), 30 * SECOND);
    assert_int_equal(schedule_due(&schedule, 2), 70 * SECOND);
    assert_int_equal(schedule_latest(&schedule, 65 * SECOND), 1);
    assert_int_equal(schedule_plan(SECOND, HOUR).count, 2);
}

static void a_lead_splits_the_first_interval_unless_that_is_short(void **state) {
    struct schedule schedule = schedule_with_first_interval(schedule_plan(2 * MINUTE, 0), 2 * SECOND);
    static const int64_t seconds[] = {0, 2, 30, 60, 90, 120};
    assert_int_equal(schedule.count, COUNT_OF(seconds));
    for (size_t i = 0; i < COUNT_OF(seconds); i++)
        assert_int_equal(schedule_due(&schedule, i), seconds[i] * SECOND);
    assert_int_equal(schedule_with_first_interval(schedule_plan(10 * SECOND, 0), 2 * SECOND).count, 5);
}

static void folder_names_are_distinct_in_order_and_say_their_time(void **state) {
    uint64_t seed = 5;
    for (int round = 0; round < 2000; round++) {
        int64_t duration = SECOND + (int64_t)(test_random(&seed) % (8 * SECOND));
        struct schedule schedule =
            schedule_plan(duration, 100 * MILLISECOND + (int64_t)(test_random(&seed) % (5 * SECOND)));
        schedule = round % 2 ? schedule_with_first_interval(schedule, 2 * SECOND) : schedule;
        schedule.start_date = 1772359200 * SECOND + (int64_t)(test_random(&seed) % SECOND);
        for (size_t i = 1; i < schedule.count; i++) {
            struct timestamp_text name = schedule_folder(&schedule, i);
            int64_t named = 0;
            assert_true(strcmp(schedule_folder(&schedule, i - 1).text, name.text) < 0);
            assert_true(timestamp_parse(bytes_of(name.text), &named));
            assert_in_range(schedule.start_date + schedule_due(&schedule, i) - named, 0, SECOND);
            assert_int_equal(schedule_latest(&schedule, schedule_due(&schedule, i)), i);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_interval_is_shortened_for_five_snapshots),
        cmocka_unit_test(a_chosen_interval_is_kept_and_the_last_snapshot_is_at_the_end),
        cmocka_unit_test(a_lead_splits_the_first_interval_unless_that_is_short),
        cmocka_unit_test(folder_names_are_distinct_in_order_and_say_their_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
