/* Times and amounts, read and written. */
#include "support/test.h"

#include "base/timestamp.h"
#include "base/units.h"

#define TEN_O_CLOCK (INT64_C(1772359200) * SECOND)

static void every_form_of_one_moment_gives_the_same_time(void **state) {
    const char *forms[] = {"2026-03-01T10:00:00Z",
                           "2026-03-01T15:30:00+05:30",
                           "2026-03-01 10:00:00 +0000 UTC",
                           "2026-03-01 02:00:00 -0800 PST",
                           "2026/03/01 10:00:00",
                           "2026-03-01T15-30-00+0530",
                           "2026-03-01-100000Z",
                           "2026-03-01T100000Z"};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        int64_t time = 0;
        assert_true(timestamp_parse(bytes_of(forms[i]), &time));
        assert_int_equal(time, TEN_O_CLOCK);
    }
}

static void every_day_is_read_as_the_c_library_writes_it(void **state) {
    for (int64_t written = 0; written < INT64_C(291) * 365 * 24 * HOUR; written += 23 * HOUR + 61 * SECOND) {
        int64_t time = 0;
        assert_true(timestamp_parse(bytes_of(timestamp_format(written, TIMESTAMP_RFC3339).text), &time));
        assert_int_equal(time, written);
    }
}

static void a_time_leaves_what_follows_it(void **state) {
    struct bytes rest = bytes_of("2026-03-01 10:00:00,1234567891 +0000 INFO ready");
    int64_t time = 0;
    assert_true(timestamp_consume(&rest, &time));
    assert_int_equal(time, TEN_O_CLOCK + 123456789);
    assert_true(bytes_is(rest, " INFO ready"));
}

static void a_day_that_does_not_exist_is_no_time(void **state) {
    const char *wrong[] = {"2026-02-29T10:00:00Z", "2026-04-31T10:00:00Z", "2026-13-01T10:00:00Z",
                           "2026-03-01T24:00:00Z", "0001-01-01T00:00:00Z", "2026-03-01"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(timestamp_parse(bytes_of(wrong[i]), &(int64_t){0}));
    assert_true(timestamp_parse(bytes_of("2028-02-29T10:00:00Z"), &(int64_t){0}));
}

static void a_time_is_written_in_each_style(void **state) {
    int64_t time = TEN_O_CLOCK + 250 * MILLISECOND;
    assert_string_equal(timestamp_format(time, TIMESTAMP_RFC3339).text, "2026-03-01T10:00:00Z");
    assert_string_equal(timestamp_format(time, TIMESTAMP_MILLISECONDS).text, "2026-03-01T10:00:00.250Z");
    assert_string_equal(timestamp_format(time, TIMESTAMP_FOLDER).text, "2026-03-01T10-00-00Z");
    assert_string_equal(timestamp_format(time, TIMESTAMP_MINUTE).text, "2026-03-01 10:00 UTC");
    assert_string_equal(timestamp_format(time, TIMESTAMP_CLOCK).text, "10:00:00");
}

static void a_time_before_1970_is_written_rightly(void **state) {
    assert_string_equal(timestamp_format(-250 * MILLISECOND, TIMESTAMP_MILLISECONDS).text, "1969-12-31T23:59:59.750Z");
}

static void durations_and_sizes_need_a_known_unit(void **state) {
    int64_t amount = 0;
    assert_true(units_parse_duration(bytes_of("1m30.5s"), &amount) && amount == 90500 * MILLISECOND);
    assert_true(units_parse_duration(bytes_of("181.7µs"), &amount) && amount == 181700);
    assert_true(units_parse_duration(bytes_of("0"), &amount) && amount == 0);
    assert_true(units_parse_size(bytes_of("10MB"), &amount) && amount == 10000000);
    assert_true(units_parse_size(bytes_of("1.5 kib"), &amount) && amount == 1536);
    const char *wrong[] = {"", "5", "-5s", "5x", "s", "1.2.3s", "999999999999d"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(units_parse_duration(bytes_of(wrong[i]), &amount));
    assert_false(units_parse_size(bytes_of("1M1K"), &amount));
}

static void amounts_round_into_the_next_unit(void **state) {
    assert_string_equal(units_size(512).text, "512 B");
    assert_string_equal(units_size(1048575).text, "1.0 MiB");
    assert_string_equal(units_size(-103.89 * 1048576).text, "-104 MiB");
    assert_string_equal(units_seconds(0.00085).text, "850µs");
    assert_string_equal(units_seconds(0.9999).text, "1.0s");
    assert_string_equal(units_duration(1.5).text, "1.5s");
    assert_string_equal(units_duration(59.7).text, "1m");
    assert_string_equal(units_duration(12000).text, "3h20m");
    assert_string_equal(units_percent(0.43).text, "43.0%");
    assert_string_equal(units_number(-1234567).text, "-1,234,567");
    assert_string_equal(units_number(0.35).text, "0.35");
}

static void fixed_numbers_are_rounded_as_printf_rounds_them(void **state) {
    for (uint64_t seed = 1, i = 0; i < 20000; i++) {
        double number = ((double)(test_random(&seed) % 4001) - 2000) / (i % 2 ? 200 : 777) * (i % 7 ? 1 : 1e8);
        AUTO_FREE char *expected = xasprintf("%.*f%%", (int)(i % 3), number);
        assert_string_equal(units_fixed(number, (int)(i % 3), "%").text, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_of_one_moment_gives_the_same_time),
        cmocka_unit_test(every_day_is_read_as_the_c_library_writes_it),
        cmocka_unit_test(a_time_leaves_what_follows_it),
        cmocka_unit_test(a_day_that_does_not_exist_is_no_time),
        cmocka_unit_test(a_time_is_written_in_each_style),
        cmocka_unit_test(a_time_before_1970_is_written_rightly),
        cmocka_unit_test(durations_and_sizes_need_a_known_unit),
        cmocka_unit_test(amounts_round_into_the_next_unit),
        cmocka_unit_test(fixed_numbers_are_rounded_as_printf_rounds_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
