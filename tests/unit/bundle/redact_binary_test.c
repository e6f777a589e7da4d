#include "io/gzip.h"
#include "support/filter.h"

#define LITERAL(text) ((struct bytes){(text), sizeof(text) - 1})

static struct error *inflate_all(struct bytes packed, struct buffer *plain) {
    AUTO(stream) raw = stream_from_bytes(packed);
    AUTO(stream) in = gzip_inflate(raw);
    for (struct bytes chunk; (chunk = stream_chunk(in)).length;)
        buffer_add(plain, chunk);
    return stream_error(in);
}

static void add_log(struct buffer *log, const char *secret) {
    for (uint64_t line = 0, seed = 1; line < 8000; line++)
        buffer_printf(log, "request %llu password=%s\n", (unsigned long long)test_random(&seed), secret);
}

static void gzip_is_inflated_masked_and_deflated_across_members(void **state) {
    AUTO_BUFFER log = {0}, expected = {0}, packed = {0};
    add_log(&log, "hunter2");
    add_log(&expected, "*******");
    size_t inside_a_secret = (size_t)bytes_find(buffer_bytes(&log), "ter2");
    gzip_deflate(bytes_prefix(buffer_bytes(&log), inside_a_secret), &packed);
    gzip_deflate(bytes_skip(buffer_bytes(&log), inside_a_secret), &packed);
    for (size_t largest = 3; largest < 1 << 22; largest *= 100) {
        AUTO(redactor) redactor = redactor_new();
        AUTO_BUFFER out = {0}, plain = {0};
        assert_ok(filter_run(redactor, buffer_bytes(&packed), largest, &out));
        assert_ok(inflate_all(buffer_bytes(&out), &plain));
        assert_true(bytes_equal(buffer_bytes(&plain), buffer_bytes(&expected)));
    }
}

static void gzip_that_is_cut_off_keeps_what_it_had_and_does_not_pass_for_whole(void **state) {
    AUTO_BUFFER log = {0}, packed = {0}, out = {0}, plain = {0}, damaged = {0};
    add_log(&log, "hunter2");
    gzip_deflate(buffer_bytes(&log), &packed);
    AUTO(redactor) redactor = redactor_new();
    assert_fails_with(filter_run(redactor, (struct bytes){packed.data, packed.length / 2}, 999, &out), "cut off");
    assert_fails_with(inflate_all(buffer_bytes(&out), &plain), "cut off");
    assert_true(plain.length > log.length / 3 && !filter_holds(&plain, "hunt"));
    packed.data[packed.length - 6] ^= 1;
    assert_fails_with(filter_run(redactor, buffer_bytes(&packed), 999, &damaged), "damaged");
}

static void what_cannot_be_checked_is_refused(void **state) {
    AUTO(redactor) redactor = redactor_new();
    AUTO_BUFFER out = {0}, packed = {0}, ignored = {0};
    assert_fails_with(filter_run(redactor, LITERAL("PK\x03\x04\x14\0\0\0"), 2, &out), "a zip archive");
    assert_int_equal(out.length, 0);
    buffer_add_text(&packed, "text");
    for (int depth = 0; depth < 9; depth++) {
        AUTO_BUFFER inner = packed;
        packed = (struct buffer){0};
        gzip_deflate(buffer_bytes(&inner), &packed);
    }
    assert_fails_with(filter_run(redactor, buffer_bytes(&packed), 99, &ignored), "too many times");
}

static void add_counted(struct buffer *out, const char *start, const char *text) {
    buffer_add_text(out, start);
    buffer_add_byte(out, (char)strlen(text));
    buffer_add_text(out, text);
}

/* One sample with the labels 3=4 and 5=6, the function 7, and the comment 8. */
static void add_profile(struct buffer *out, bool strings_first, const char *const *strings) {
    struct bytes messages = LITERAL("\x0a\x04\x08\x01\x10\x02"
                                    "\x12\x0e\x10\x05\x1a\x04\x08\x03\x10\x04\x1a\x04\x08\x05\x10\x06"
                                    "\x2a\x04\x08\x01\x10\x07");
    buffer_add(out, bytes_prefix(messages, strings_first ? 0 : SIZE_MAX));
    for (size_t i = 0; i < 9; i++)
        add_counted(out, "\x32", strings[i]);
    buffer_add(out, bytes_prefix(messages, strings_first ? SIZE_MAX : 0));
    buffer_add_text(out, "\x68\x08");
}

static const char *const profile_strings[] = {
    "", "samples", "count", "token", "hunter2", "url", "/a?password=hunter2", "acme.token=x", "by acme"};

static void in_a_profile_only_labels_and_comments_are_masked(void **state) {
    static const char *const masked[] = {
        "", "samples", "count", "token", "*******", "url", "/a?password=*******", "acme.token=x", "by ****"};
    AUTO(redactor) redactor = redactor_new();
    assert_ok(redactor_add_pattern(redactor, "acme|count"));
    for (size_t variant = 0; variant < 4; variant++) {
        AUTO_BUFFER in = {0}, expected = {0}, out = {0};
        add_profile(&in, variant % 2, profile_strings);
        add_profile(&expected, variant % 2, masked);
        assert_ok(filter_run(redactor, buffer_bytes(&in), variant < 2 ? 1 : 999, &out));
        assert_int_equal(out.length, expected.length);
        assert_memory_equal(out.data, expected.data, out.length);
    }
}

static void a_profile_cut_anywhere_shows_no_part_of_a_secret(void **state) {
    AUTO(redactor) redactor = redactor_new();
    AUTO_BUFFER in = {0};
    add_profile(&in, false, profile_strings);
    for (size_t length = 0; length < in.length; length++) {
        AUTO_BUFFER out = {0};
        assert_ok(filter_run(redactor, (struct bytes){in.data, length}, 5, &out));
        assert_int_equal(out.length, length);
        assert_false(filter_holds(&out, "hun"));
    }
}

/* Each has an event whose numbers happen to spell "pwd=abcd". */
static void add_trace(struct buffer *out, bool batched, const char *text) {
    if (batched) {
        buffer_add(out, LITERAL("go 1.26 trace\0\0\0\x01\x01\x02\x03\x09\x10pwd=abcd"));
        buffer_printf(out, "\x01\x01\x02\x03%c", (int)strlen(text) + 4);
        add_counted(out, "\x04\x05\x01", text);
        buffer_add_text(out, "\x34");
    } else {
        buffer_add(out, LITERAL("go 1.19 trace\0\0\0\x41\x01\x02\xc3\x08pwd=abcd"));
        add_counted(out, "\x25\x01", text);
        add_counted(out, "\xf0\x04\x01\x02\x03\x04", text);
    }
}

static void in_a_trace_only_strings_are_masked(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (size_t variant = 0; variant < 4; variant++) {
        AUTO_BUFFER in = {0}, expected = {0}, out = {0};
        add_trace(&in, variant % 2, "login password=hunter2");
        add_trace(&expected, variant % 2, "login password=*******");
        assert_ok(filter_run(redactor, buffer_bytes(&in), variant < 2 ? 1 : 999, &out));
        assert_int_equal(out.length, expected.length);
        assert_memory_equal(out.data, expected.data, out.length);
    }
}

static void an_unknown_binary_is_searched_for_utf16_at_any_offset(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (size_t offset = 200; offset < 202; offset++) {
        AUTO_BUFFER in = {0}, out = {0};
        for (size_t i = 0; i < offset; i++)
            buffer_add_byte(&in, '\x01');
        buffer_add(&in, LITERAL("\0\0p\0w\0d\0=\0x\0y\0\0\0"));
        assert_ok(filter_run(redactor, buffer_bytes(&in), 9, &out));
        assert_int_equal(out.length, in.length);
        assert_memory_equal(out.data + offset, "\0\0p\0w\0d\0=\0*\0*\0\0\0", 16);
    }
}

static void damaged_formats_keep_their_length(void **state) {
    AUTO(redactor) redactor = redactor_new();
    for (uint64_t round = 0, seed = 5; round < 3000; round++) {
        AUTO_BUFFER in = {0}, out = {0};
        for (int copy = 0; copy < 8; copy++) {
            if (round % 2)
                add_profile(&in, round % 4 == 1, profile_strings);
            else
                add_trace(&in, round % 4, "password=hunter2");
        }
        for (int i = 0; i < 3; i++)
            in.data[test_random(&seed) % in.length] = (char)test_random(&seed);
        assert_ok(filter_run(redactor, buffer_bytes(&in), 50, &out));
        assert_int_equal(out.length, in.length);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gzip_is_inflated_masked_and_deflated_across_members),
        cmocka_unit_test(gzip_that_is_cut_off_keeps_what_it_had_and_does_not_pass_for_whole),
        cmocka_unit_test(what_cannot_be_checked_is_refused),
        cmocka_unit_test(in_a_profile_only_labels_and_comments_are_masked),
        cmocka_unit_test(a_profile_cut_anywhere_shows_no_part_of_a_secret),
        cmocka_unit_test(in_a_trace_only_strings_are_masked),
        cmocka_unit_test(an_unknown_binary_is_searched_for_utf16_at_any_offset),
        cmocka_unit_test(damaged_formats_keep_their_length),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
