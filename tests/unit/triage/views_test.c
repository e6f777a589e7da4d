#include <math.h>

#include "facts/stacks/function_name.h"
#include "support/test.h"
#include "views/bundle/goroutine_groups.h"
#include "views/select/time_range.h"
#include "views/text/sparkline.h"
#include "views/text/terminal.h"

#include "base/timestamp.h"

static void names_lose_their_path_and_arguments(void **state) {
    static const char *const pairs[][2] = {
        {"main.main", "main.main"},
        {"net/http.(*conn).serve", "http.(*conn).serve"},
        {"example.com/chi/v5.(*Mux).Route", "chi/v5.(*Mux).Route"},
        {"example.com/a.Map[go.shape.[]example.com/b.T].func1", "a.Map[…].func1"},
        {"slices.Sort[...]", "slices.Sort[...]"},
        {"std::map<int, std::vector<int> >::find(int const&) const", "std::map<…>::find(…) const"},
        {"std::operator<< <std::char_traits<char> >(std::ostream&)", "std::operator<< <…>(…)"},
        {"Less::operator()(Key const&)", "Less::operator()(…)"},
        {"Key::operator<(Key const&)", "Key::operator<(…)"},
        {"(anonymous namespace)::run()", "(anonymous namespace)::run()"},
        {"<alloc::vec::Vec<fn() -> u8> as Drop>::drop", "<alloc::vec::Vec<…> as Drop>::drop"},
        {"[libc.so.6]", "[libc.so.6]"},
        {"/usr/lib/libz.so", "/usr/lib/libz.so"},
        {"kworker/0:1", "kworker/0:1"},
        {"cut<short, and never closed", "cut<short, and never closed"},
        {"", ""},
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_string_equal(function_name_shorten(arena, pairs[i][0]), pairs[i][1]);
}

static void a_sparkline_shows_growth_and_not_jitter(void **state) {
    assert_string_equal(sparkline_of((double[]){0, 1, 2, 7}, 4, 10).text, "▁▂▃█");
    assert_string_equal(sparkline_of((double[]){1000, 1004, 998}, 3, 10).text, "▁▁▁");
    assert_string_equal(sparkline_of((double[]){0, 0, 9, 0, 0, 0}, 6, 3).text, "▁█▁");
    assert_string_equal(sparkline_of((double[]){-1.7e308, NAN, INFINITY, 1.7e308}, 4, 10).text, "▁  █");
    assert_string_equal(sparkline_of(NULL, 0, 10).text, "");
}

static void text_is_cut_where_it_is_asked_to_be(void **state) {
    AUTO_BUFFER out = {0};
    terminal_add_truncated(&out, bytes_of("abcdefghij"), 7, TRUNCATE_END);
    terminal_add_truncated(&out, bytes_of("abcdefghij"), 7, TRUNCATE_MIDDLE);
    terminal_add_truncated(&out, bytes_of("abcdefghij"), 7, TRUNCATE_START);
    terminal_add_truncated(&out, bytes_of("\033"), 7, TRUNCATE_END);
    assert_string_equal(buffer_text(&out), "abcdef…ab…ghij…efghij\\x1b");
}

static void a_time_of_day_may_lie_past_midnight(void **state) {
    struct bundle bundle = {.path = "bundle"};
    struct time_range range;
    assert_true(timestamp_parse(bytes_of("2026-03-01T23:59:00Z"), &bundle.start));
    assert_ok(time_range_parse(&bundle, "23:59:30", "00:01", &range));
    assert_int_equal(range.from, bundle.start + 30 * SECOND);
    assert_int_equal(range.to, bundle.start + 3 * MINUTE - 1);
    assert_fails_with(time_range_parse(&bundle, "24:00", NULL, &range), "is not a time");
}

static struct profile *one_goroutine(struct pool *pool, size_t roots, const char *leaf, const char *state) {
    AUTO_BUFFER folded = {0};
    for (size_t i = roots; i > 0; i--)
        buffer_printf(&folded, "main.f%zu;", i);
    buffer_add_text(&folded, leaf);
    struct label label = {.key = pool_add_string(pool, bytes_of(LABEL_STATE)),
                          .text = pool_add_string(pool, bytes_of(state))};
    struct profile *profile = profile_new(pool);
    profile_add_type(profile, "goroutine", "count");
    profile_add_sample(profile, test_stack(pool, buffer_text(&folded)), pool_add_labels(pool, &label, *state != 0),
                       (int64_t[]){1});
    return profile;
}

static void a_dump_is_matched_though_it_spells_and_cuts_a_stack_differently(void **state) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = one_goroutine(pool, 30, "main.wait[go.shape.int];runtime.gopark", "");
    AUTO(profile) dump = one_goroutine(pool, 90, "main.wait[...]", "semacquire");
    const struct profile *only = profile;
    AUTO(goroutine_groups) grouped = goroutine_groups_new(&(profile_list){&only, 1, 1}, dump);
    assert_int_equal(grouped->groups.count, 1);
    assert_string_equal(grouped->groups.items[0].state, "semacquire");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_their_path_and_arguments),
        cmocka_unit_test(a_sparkline_shows_growth_and_not_jitter),
        cmocka_unit_test(text_is_cut_where_it_is_asked_to_be),
        cmocka_unit_test(a_time_of_day_may_lie_past_midnight),
        cmocka_unit_test(a_dump_is_matched_though_it_spells_and_cuts_a_stack_differently),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
