#include "support/filter.h"

enum { EXCEPTION_THROWN = 80, METHOD_LOADED = 143 };

static void add_number(struct buffer *out, uint64_t value, size_t size) {
    for (; size; size--, value >>= 8)
        buffer_add_byte(out, (char)value);
}

static void add_wide(struct buffer *out, const char *text) {
    for (size_t i = 0; i <= strlen(text); i++)
        add_number(out, (uint8_t)text[i], 2);
}

static void add_event(struct buffer *block, bool compressed, uint8_t metadata_id, const struct buffer *payload) {
    assert_true(payload->length < 0x80);
    if (compressed) {
        buffer_add(block, (struct bytes){(char[]){(char)0x81, (char)metadata_id, 7, (char)payload->length}, 4});
    } else {
        add_number(block, 76 + payload->length, 4);
        add_number(block, metadata_id, 4 + 68);
        add_number(block, payload->length, 4);
    }
    buffer_add(block, buffer_bytes(payload));
    add_number(block, 0, compressed ? 0 : -payload->length % 4);
}

static void add_block(struct buffer *out, const char *type, bool compressed, const struct buffer *events) {
    buffer_add(out, (struct bytes){"\5\5\1\2\0\0\0\2\0\0\0", 11});
    add_number(out, strlen(type), 4);
    buffer_printf(out, "%s\6", type);
    add_number(out, 20 + events->length, 4);
    add_number(out, 0, -out->length % 4);
    add_number(out, 20, 2);
    add_number(out, compressed, 18);
    buffer_add(out, buffer_bytes(events));
    buffer_add_byte(out, 6);
}

/* An exception with `message` at an odd offset, and a method whose name only looks like a secret. */
static void add_trace(struct buffer *out, bool compressed, const char *message) {
    AUTO_BUFFER metadata = {0}, events = {0}, exception = {0}, method = {0};
    for (uint64_t id = 1; id <= 2; id++) {
        AUTO_BUFFER payload = {0};
        add_number(&payload, id, 4);
        add_wide(&payload, "Microsoft-Windows-DotNETRuntime");
        add_number(&payload, id == 1 ? EXCEPTION_THROWN : METHOD_LOADED, 4);
        add_event(&metadata, compressed, 0, &payload);
    }
    buffer_add_byte(&exception, 0);
    add_wide(&exception, message);
    add_wide(&exception, "next field");
    add_wide(&method, "Shop.iban=Method");
    add_event(&events, compressed, 1, &exception);
    add_event(&events, compressed, 2, &method);
    buffer_add(out, (struct bytes){"Nettrace\x14\0\0\0!FastSerialization.1", 32});
    add_block(out, "MetadataBlock", compressed, &metadata);
    add_block(out, "EventBlock", compressed, &events);
    buffer_add_byte(out, 1);
}

static void only_the_strings_of_events_are_masked_and_each_to_its_own_end(void **state) {
    static const char *const cases[][2] = {
        {"Server=db;Password=hunt\xe9r2 x", "Server=db;Password=******* x"},
        {"bad iban=DE89 3704", "bad iban=*********"},
        {"Shop, PublicKeyToken=7cec85d7bea7798e", "Shop, PublicKeyToken=7cec85d7bea7798e"}};
    for (size_t i = 0; i < 4 * COUNT_OF(cases); i++) {
        AUTO(redactor) redactor = redactor_new();
        assert_ok(redactor_add_pattern(redactor, "iban=(.*)"));
        AUTO_BUFFER in = {0}, expected = {0}, out = {0};
        add_trace(&in, i & 1, cases[i / 4][0]);
        add_trace(&expected, i & 1, cases[i / 4][1]);
        assert_ok(filter_run(redactor, buffer_bytes(&in), i & 2 ? 3 : 9999, &out));
        assert_int_equal(out.length, expected.length);
        assert_memory_equal(out.data, expected.data, out.length);
    }
}

static void a_trace_that_is_cut_or_damaged_anywhere_keeps_its_length_and_its_secret(void **state) {
    AUTO(redactor) redactor = redactor_new();
    AUTO_BUFFER in = {0};
    add_trace(&in, true, "password=hunter2");
    for (size_t at = 0; at < in.length; at++) {
        AUTO_BUFFER cut = {0}, damaged = {0};
        assert_ok(filter_run(redactor, bytes_prefix(buffer_bytes(&in), at), 50, &cut));
        assert_int_equal(cut.length, at);
        assert_null(memmem(buffer_text(&cut), cut.length, "u\0n\0t\0e\0r", 9));
        in.data[at] ^= (char)0xa5;
        assert_ok(filter_run(redactor, buffer_bytes(&in), 50, &damaged));
        assert_int_equal(damaged.length, in.length);
        in.data[at] ^= (char)0xa5;
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_strings_of_events_are_masked_and_each_to_its_own_end),
        cmocka_unit_test(a_trace_that_is_cut_or_damaged_anywhere_keeps_its_length_and_its_secret),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
