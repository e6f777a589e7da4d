#include "formats/nettrace/nettrace.h"
#include "formats/nettrace/nettrace_name.h"
#include "sources/dotnet/ipc_protocol.h"
#include "support/test.h"

#define LITERAL(text) ((struct bytes){(text), sizeof(text) - 1})

static const char process_reply[] = "DOTNET_IPC_V1\0\x5a\0\xff\0\0\0"
                                    "pid.....guid............"
                                    "\0\0\0\0\0\0\0\0\0\0\0\0"
                                    "\2\0\0\0A\0\0\0"
                                    "\x0b\0\0\0"
                                    "8\0.\0000\0.\0001\0005\0+\0a\0b\0c\0\0\0";

static void a_reply_gives_the_runtimes_version(void **state) {
    struct bytes payload;
    assert_int_equal(ipc_reply_size(LITERAL(process_reply)), sizeof process_reply - 1);
    assert_ok(ipc_parse_reply(LITERAL(process_reply), &payload));
    struct ipc_process process = ipc_parse_process(payload);
    assert_string_equal(process.version, "8.0.15");
    assert_true(process.has_started && process.major == 8 && process.minor == 0 && process.patch == 15);
}

static void a_reply_that_is_cut_or_foreign_is_refused(void **state) {
    struct bytes payload;
    for (size_t length = 0; length < sizeof process_reply - 1; length++) {
        struct bytes part = bytes_prefix(LITERAL(process_reply), length);
        assert_true(ipc_reply_size(part) > length);
        assert_fails_with(ipc_parse_reply(part, &payload), "not the .NET diagnostics protocol");
        assert_int_equal(ipc_parse_process(bytes_skip(part, IPC_HEADER_SIZE)).major, 0);
    }
    assert_int_equal(ipc_reply_size(LITERAL("HTTP/1.1 400 Bad Request")), IPC_HEADER_SIZE);
    assert_fails_with(ipc_parse_reply(LITERAL("DOTNET_IPC_V1\0\3\0\xff\0\0\0"), &payload), "not the .NET");
    assert_fails_with(ipc_parse_reply(LITERAL("DOTNET_IPC_V1\0\x18\0\xff\xff\0\0\x85\x13\x13\x80"), &payload),
                      "too old");
}

static void a_perf_maps_names_become_a_traces(void **state) {
    static const char *const cases[][2] = {
        {"void [Shop] Shop.Cart::Add(int32)[Optimized]", "Shop.Cart.Add"},
        {"instance int32[] [Shop] Shop.Cart+<Add>d__3::MoveNext()[QuickJitted]", "Shop.Cart.Add"},
        {"class [System.Runtime]System.String [Shop] Shop.Bag`1[System.__Canon]::Get(class [Shop]Shop.Id)",
         "Shop.Bag.Get"},
        {"stub<3> GenerateResolveStub<ResolveStub>", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_BUFFER name = {0};
        assert_int_equal(nettrace_name_add_from_perf_map(&name, bytes_of(cases[i][0])), *cases[i][1] != '\0');
        assert_string_equal(buffer_text(&name), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_reply_gives_the_runtimes_version),
        cmocka_unit_test(a_reply_that_is_cut_or_foreign_is_refused),
        cmocka_unit_test(a_perf_maps_names_become_a_traces),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
