/* Streams, and the filters on them: gzip and the decoding of text. */
#include "support/test.h"

#include "base/limit.h"
#include "io/encoding.h"
#include "io/gzip.h"

static struct error *read_three(void *state, char *into, size_t room, size_t *length) {
    struct bytes *rest = state;
    *length = MIN(rest->length, 3);
    memcpy(into, rest->data, *length);
    *rest = bytes_skip(*rest, *length);
    return NULL;
}

/* As a slow pipe gives it, so that everything falls across a boundary somewhere. */
static struct stream *trickle(struct bytes *rest) {
    static const struct stream_source source = {.read = read_three};
    return stream_new(&source, rest);
}

static void check_line(struct stream *in, const char *expected) {
    struct bytes line;
    assert_true(stream_line(in, &line));
    assert_true(bytes_is(line, expected));
}

static void lines_lose_their_ends_and_the_last_needs_none(void **state) {
    AUTO(stream) in = trickle(&(struct bytes){"first\r\n\nlast", 12});
    check_line(in, "first");
    check_line(in, "");
    check_line(in, "last");
    assert_false(stream_line(in, &(struct bytes){0}));
    assert_int_equal(stream_offset(in), 12);
}

static void a_long_line_is_cut_and_the_next_is_whole(void **state) {
    for (size_t length = limit_value(LIMIT_LINE_SIZE) - 1; length <= limit_value(LIMIT_LINE_SIZE) + 1; length++) {
        AUTO_BUFFER text = {0};
        buffer_printf(&text, "%*s\nnext\n", (int)length, "x");
        AUTO(stream) in = stream_from_bytes(buffer_bytes(&text));
        struct bytes line;
        assert_true(stream_line(in, &line));
        assert_int_equal(line.length, MIN(length, limit_value(LIMIT_LINE_SIZE)));
        check_line(in, "next");
    }
}

static void the_rest_is_refused_past_its_limit(void **state) {
    AUTO(stream) in = trickle(&(struct bytes){"0123456789", 10});
    struct bytes rest;
    assert_fails_with(stream_read_all(in, 9, &rest), "larger than");
    assert_ok(stream_read_all(in, 10, &rest));
    assert_true(bytes_is(rest, "0123456789"));
}

static void a_failure_to_open_or_read_is_told(void **state) {
    AUTO(stream) in = NULL;
    assert_fails_with(stream_open(CPROF_SOURCE_DIR "/no-such-file", &in), "no-such-file: No such file");
    assert_ok(stream_open(CPROF_SOURCE_DIR, &in));
    assert_int_equal(stream_chunk(in).length, 0);
    assert_fails_with(stream_error(in), "Is a directory");
}

static struct error *inflate_all(struct bytes packed, struct buffer *plain) {
    AUTO(stream) in = trickle(&packed);
    AUTO(stream) inflated = gzip_inflate(in);
    for (struct bytes chunk; (chunk = stream_chunk(inflated)).length;)
        buffer_add(plain, chunk);
    return stream_error(inflated);
}

static void gzip_members_are_joined_and_padding_is_ignored(void **state) {
    AUTO_BUFFER noise = {0};
    for (uint64_t seed = 1; noise.length < 300000;)
        buffer_add_byte(&noise, (char)(test_random(&seed) % 64));
    AUTO_BUFFER packed = {0};
    gzip_deflate(buffer_bytes(&noise), &packed);
    gzip_deflate(bytes_of(""), &packed);
    gzip_deflate(bytes_of("end"), &packed);
    buffer_add(&packed, (struct bytes){"\0\0\0\0", 4});
    AUTO_BUFFER plain = {0};
    assert_ok(inflate_all(buffer_bytes(&packed), &plain));
    buffer_add_text(&noise, "end");
    assert_true(bytes_equal(buffer_bytes(&plain), buffer_bytes(&noise)));
}

static void gzip_cut_anywhere_gives_a_true_start_and_an_error(void **state) {
    const char *text = "some text, some more text, and then the same text again";
    AUTO_BUFFER packed = {0};
    gzip_deflate(bytes_of(text), &packed);
    for (size_t length = 0; length < packed.length; length++) {
        AUTO_BUFFER plain = {0};
        assert_fails_with(inflate_all(bytes_prefix(buffer_bytes(&packed), length), &plain), "cut off");
        assert_true(bytes_starts_with(bytes_of(text), buffer_text(&plain)));
    }
    packed.data[packed.length - 5] ^= 1;
    AUTO_BUFFER plain = {0};
    assert_fails_with(inflate_all(buffer_bytes(&packed), &plain), "checksum");
}

#define RAW(text) ((struct bytes){text, sizeof(text) - 1})

static struct error *check_filter(struct stream *(*filter)(struct stream *), struct bytes given, const char *expected) {
    AUTO(stream) in = trickle(&given);
    AUTO(stream) filtered = filter(in);
    struct bytes all;
    struct error *err = stream_read_all(filtered ? filtered : in, 1000, &all);
    assert_true(bytes_is(all, expected));
    return err;
}

static void a_byte_order_mark_says_how_to_decode(void **state) {
    assert_ok(check_filter(encoding_decode, RAW("\xef\xbb\xbfµ"), "µ"));
    assert_ok(check_filter(encoding_decode, RAW("\xff\xfez\0\x3d\xd8\x00\xde\xb5\0"), "z😀µ"));
    assert_ok(check_filter(encoding_decode, RAW("\xfe\xff\0z\0\xb5"), "zµ"));
    assert_ok(check_filter(encoding_decode, RAW("\xff\xfe\0\0z\0\0\0"), "z"));
    assert_fails_with(check_filter(encoding_decode, RAW("\xff\xfez\0y"), "z"), "cut off");
    assert_fails_with(check_filter(encoding_decode, RAW("\xff\xfez\0\x00\xdey\0"), "z"), "stops being UTF-16LE");
}

static void line_ends_are_mended_in_text_only(void **state) {
    assert_ok(check_filter(encoding_normalize_newlines, RAW("a\r\nb\r\r\n"), "a\nb\n"));
    assert_ok(check_filter(encoding_normalize_newlines, RAW("a\rb\r"), "a\nb\n"));
    assert_ok(check_filter(encoding_normalize_newlines, RAW("\n\x04\r\n"), "\n\x04\r\n"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_lose_their_ends_and_the_last_needs_none),
        cmocka_unit_test(a_long_line_is_cut_and_the_next_is_whole),
        cmocka_unit_test(the_rest_is_refused_past_its_limit),
        cmocka_unit_test(a_failure_to_open_or_read_is_told),
        cmocka_unit_test(gzip_members_are_joined_and_padding_is_ignored),
        cmocka_unit_test(gzip_cut_anywhere_gives_a_true_start_and_an_error),
        cmocka_unit_test(a_byte_order_mark_says_how_to_decode),
        cmocka_unit_test(line_ends_are_mended_in_text_only),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
