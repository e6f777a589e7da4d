#include "support/test.h"

#include "formats/pprof/pprof.h"
#include "sources/http/body.h"

static struct error *check(enum body_type body, struct bytes content, struct profile_summary *figures) {
    AUTO(stream) in = stream_from_bytes(content);
    return body_check(body, in, figures);
}

static void write_profile(struct buffer *out) {
    AUTO(pool) pool = pool_new();
    AUTO(profile) profile = profile_new(pool);
    profile_add_type(profile, "objects", "count");
    profile_add_type(profile, "space", "bytes");
    profile->duration = 7;
    profile_add_sample(profile, test_stack(pool, "main;a"), 0, (int64_t[]){3, 300});
    profile_add_sample(profile, test_stack(pool, "main;b"), 0, (int64_t[]){4, 4000});
    pprof_write(profile, out);
}

static void a_profile_s_figures_are_read_as_it_streams(void **state) {
    AUTO_BUFFER profile = {0};
    write_profile(&profile);
    struct profile_summary figures;
    assert_ok(check(BODY_PPROF, buffer_bytes(&profile), &figures));
    assert_int_equal(figures.duration, 7);
    assert_int_equal(figures.totals[0], 7);
    assert_int_equal(figures.frames, 4);
    assert_int_equal(figures.weighted_frames, 14);
    assert_int_equal(figures.grand_total, 4307);
}

static void a_profile_cut_anywhere_is_refused(void **state) {
    AUTO_BUFFER profile = {0};
    write_profile(&profile);
    struct profile_summary figures;
    for (size_t length = 0; length < profile.length; length++)
        assert_fails_with(check(BODY_PPROF, bytes_prefix(buffer_bytes(&profile), length), &figures), "a whole profile");
}

static void text_must_start_and_end_as_its_kind_does(void **state) {
    static const struct {
        const char *content;
        enum body_type body;
        bool fits;
    } cases[] = {
        {" {\"a\": [1]}\n", BODY_JSON, true},
        {"\"\"", BODY_JSON, true},
        {"null\n", BODY_JSON, true},
        {"{\"a\": [1,", BODY_JSON, false},
        {"{\"a\": \"all", BODY_JSON, false},
        {"{\"a\": [1]", BODY_JSON, false},
        {"{\"a\": {\"b\": 1}", BODY_JSON, false},
        {"{\"a\": \"x\\\"}", BODY_JSON, false},
        {"{\"a\": \"[\\\\\"}", BODY_JSON, true},
        {"OK", BODY_JSON, false},
        {"# HELP up\n", BODY_PROMETHEUS, true},
        {"up{job=\"a\"} 1\n", BODY_PROMETHEUS, true},
        {"up NaN\n", BODY_PROMETHEUS, true},
        {"", BODY_PROMETHEUS, true},
        {"Hello there\n", BODY_PROMETHEUS, false},
        {"goroutine 1 [running]:\n", BODY_DUMP, true},
        {"Unknown profile\n", BODY_DUMP, false},
        {"go 1.22 trace", BODY_TRACE, false},
        {"<6>a line for syslog\n", BODY_TEXT, true},
        {"\n<HTML>", BODY_TEXT, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct profile_summary figures;
        AUTO(error) err = check(cases[i].body, bytes_of(cases[i].content), &figures);
        if (cases[i].fits != !err)
            fail_msg("wrong for: %s", cases[i].content);
    }
}

static void text_that_stops_within_a_line_or_a_frame_is_truncated(void **state) {
    static const struct {
        const char *content;
        enum body_type body;
        bool truncated;
    } cases[] = {
        {"a 1\nb 123\n", BODY_PROMETHEUS, false},
        {"a 1\nb 12", BODY_PROMETHEUS, true},
        {"", BODY_PROMETHEUS, true},
        {"goroutine 1 [running]:\nmain.main()\n\t/main.go:1\n", BODY_DUMP, false},
        {"goroutine 1 [running]:\nmain.main()\n\t/main.go:1\n\n", BODY_DUMP, false},
        {"goroutine 1 [running]:\nmain.main()\n\t/main.g", BODY_DUMP, true},
        {"goroutine 1 [running]:\nmain.main()\n", BODY_DUMP, true},
        {"a log's last line", BODY_TEXT, false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(stream) in = stream_from_bytes(bytes_of(cases[i].content));
        if (body_is_truncated(cases[i].body, in) != cases[i].truncated)
            fail_msg("wrong for: %s", cases[i].content);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_profile_s_figures_are_read_as_it_streams),
        cmocka_unit_test(a_profile_cut_anywhere_is_refused),
        cmocka_unit_test(text_must_start_and_end_as_its_kind_does),
        cmocka_unit_test(text_that_stops_within_a_line_or_a_frame_is_truncated),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
