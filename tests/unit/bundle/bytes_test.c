/* Taking text and binary input apart, and making text safe to show. */
#include "support/test.h"

#include <stdio.h>

#include "base/cursor.h"
#include "base/text.h"
#include "parse/json.h"
#include "parse/regex.h"

static void bytes_are_cut_at_separators_and_spaces(void **state) {
    struct bytes rest = bytes_of("a b\t c,,d");
    assert_true(bytes_is(bytes_word(&rest), "a"));
    assert_true(bytes_is(bytes_trim(bytes_cut(&rest, ',')), "b\t c"));
    assert_true(bytes_is(bytes_cut(&rest, ','), ""));
    assert_true(bytes_is(bytes_cut(&rest, ','), "d"));
    assert_int_equal(rest.length, 0);
    assert_true(bytes_is(bytes_base_name(bytes_of("a/b/c.prof")), "c.prof"));
}

static void zeroed_bytes_are_empty_text(void **state) {
    struct bytes none = {0};
    assert_int_equal(bytes_find(none, "a"), -1);
    assert_int_equal(bytes_find_last(none, 'a'), -1);
    assert_int_equal(bytes_trim(none).length + bytes_word(&none).length + bytes_cut(&none, ',').length, 0);
    assert_false(bytes_to_double(none, &(double){0}));
}

static void a_number_must_be_whole_and_fit(void **state) {
    int64_t number = 0;
    uint64_t address = 0;
    assert_true(bytes_to_int(bytes_of("-9223372036854775808"), &number) && number == INT64_MIN);
    assert_true(bytes_to_hex(bytes_of("0xFFffffffffffffff"), &address) && address == UINT64_MAX);
    const char *wrong[] = {"", "-", "9223372036854775808", "1 ", " 1", "1x"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(bytes_to_int(bytes_of(wrong[i]), &number));
    assert_false(bytes_to_hex(bytes_of("0x"), &address));
    assert_false(bytes_to_hex(bytes_of("10000000000000000"), &address));
    assert_false(bytes_to_double(bytes_of("1,5"), &(double){0}));
}

static void a_decimal_is_parsed_exactly_as_strtod_does(void **state) {
    uint64_t digits = 1;
    for (int i = 0; i < 20000; i++) {
        digits = digits * 6364136223846793005U + 1;
        char text[32];
        snprintf(text, sizeof text, "%020llu", (unsigned long long)digits);
        size_t length = 2 + (size_t)i % 18;
        text[length] = '\0';
        text[(size_t)i / 18 % length] = '.';
        double value = 0;
        assert_true(bytes_to_double(bytes_of(text), &value));
        assert_true(value == strtod(text, NULL));
    }
    assert_false(bytes_to_double(bytes_of("1.2.3"), &(double){0}));
    assert_false(bytes_to_double(bytes_of("."), &(double){0}));
}

static void a_cursor_gives_zeros_past_the_end_and_remembers(void **state) {
    struct cursor in = cursor_over(bytes_of("\xac\x02\x01\x02\x01\x02\x80"));
    assert_int_equal(cursor_varint(&in), 300);
    assert_int_equal(cursor_little_endian(&in, 2), 0x201);
    assert_int_equal(cursor_big_endian(&in, 2), 0x102);
    assert_false(in.overrun);
    assert_int_equal(cursor_varint(&in), 0);
    assert_int_equal(cursor_bytes(&in, UINT64_MAX).length, 0);
    assert_true(in.overrun);
}

static void check_text(void (*add)(struct buffer *, struct bytes), const char *given, const char *expected) {
    AUTO_BUFFER out = {0};
    add(&out, bytes_of(given));
    assert_string_equal(buffer_text(&out), expected);
}

static void nothing_that_steers_a_terminal_stays_in_visible_text(void **state) {
    check_text(text_add_escaped, "é\x1b[2J\n\x7f", "é\\x1b[2J\\n\\x7f");
    check_text(text_add_escaped, "\xc2\x9b\xe2\x80\x8f", "\\u009b\\u200f");
    check_text(text_add_escaped, "\xc0\xaf\xed\xa0\x80\xe2\x82", "\\xc0\\xaf\\xed\\xa0\\x80\\xe2\\x82");
    check_text(text_add_valid_utf8, "a\xffµ", "a\xef\xbf\xbdµ");
    assert_int_equal(text_char_count(bytes_of("µs\xff")), 3);
}

static void a_shell_word_is_quoted_only_if_it_has_to_be(void **state) {
    check_text(text_add_shell_word, "a/b.tar.gz", "a/b.tar.gz");
    check_text(text_add_shell_word, "", "''");
    check_text(text_add_shell_word, "it's $(x)", "'it'\\''s $(x)'");
}

static void a_guess_is_the_nearest_name_if_any_is_near(void **state) {
    struct text_suggestion near = {.typed = "gorutine"};
    struct text_suggestion far = {.typed = "cpu"};
    const char *names[] = {"goroutines", "goroutine", "heap"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        text_suggestion_consider(&near, names[i]);
        text_suggestion_consider(&far, names[i]);
    }
    assert_string_equal(near.best, "goroutine");
    assert_null(far.best);
}

static void json_is_read_by_path(void **state) {
    AUTO(cJSON) document = cJSON_Parse("{\"a\": [{\"b\": \"1.5\"}, 7]}");
    assert_string_equal(json_text(document, "a.0.b"), "1.5");
    assert_true(json_number(document, "a.0.b") == 1.5 && json_number(document, "a.1") == 7);
    const char *nowhere[] = {"a.2", "a.-1", "a.b", "a.1.c", "A"};
    for (size_t i = 0; i < COUNT_OF(nowhere); i++)
        assert_null(json_at(document, nowhere[i]));
    assert_null(json_text(NULL, "a"));
}

static void a_regex_gives_its_groups_before_and_after_it_is_compiled(void **state) {
    AUTO(regex) regex = regex_must_compile("(a+)(x)?b");
    for (int i = 0; i < 100; i++) {
        assert_true(regex_matches(regex, bytes_of("caab")));
        assert_true(bytes_is(regex_group(regex, 1), "aa"));
        assert_null(regex_group(regex, 2).data);
        assert_false(regex_search(regex, bytes_of("caab"), 3));
    }
    struct regex *wrong = NULL;
    assert_fails_with(regex_compile("(", &wrong), "is not a regular expression");
}

static void a_regex_that_would_run_for_ever_does_not_match(void **state) {
    AUTO(regex) regex = regex_must_compile("^(a+)+$");
    assert_false(regex_matches(regex, bytes_of("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!")));
}

static void a_literal_matches_only_itself(void **state) {
    AUTO_BUFFER pattern = {0};
    regex_add_literal(&pattern, bytes_of("(*T).Get[µ]\n"));
    AUTO(regex) regex = regex_must_compile(buffer_text(&pattern));
    assert_true(regex_matches(regex, bytes_of("(*T).Get[µ]\n")));
    assert_false(regex_matches(regex, bytes_of("(*T)xGet[µ]\n")));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bytes_are_cut_at_separators_and_spaces),
        cmocka_unit_test(zeroed_bytes_are_empty_text),
        cmocka_unit_test(a_number_must_be_whole_and_fit),
        cmocka_unit_test(a_decimal_is_parsed_exactly_as_strtod_does),
        cmocka_unit_test(a_cursor_gives_zeros_past_the_end_and_remembers),
        cmocka_unit_test(nothing_that_steers_a_terminal_stays_in_visible_text),
        cmocka_unit_test(a_shell_word_is_quoted_only_if_it_has_to_be),
        cmocka_unit_test(a_guess_is_the_nearest_name_if_any_is_near),
        cmocka_unit_test(json_is_read_by_path),
        cmocka_unit_test(a_regex_gives_its_groups_before_and_after_it_is_compiled),
        cmocka_unit_test(a_regex_that_would_run_for_ever_does_not_match),
        cmocka_unit_test(a_literal_matches_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
