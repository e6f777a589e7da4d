#include "support/test.h"

#include "net/address.h"

static void each_way_to_write_an_address_is_read(void **state) {
    static const char *const cases[][2] = {
        {"127.0.0.1:8500", "127.0.0.1:8500"},
        {":6060", "127.0.0.1:6060"},
        {" [::1]:6060\r\n", "[::1]:6060"},
        {"HTTP://db.test", "db.test:80"},
        {"https://db.test/", "https://db.test:443"},
        {"https://me:pw@db.test:8200/a/b/?key=1", "https://db.test:8200/a/b"},
        {"db.test:6060/debug/pprof/profile?seconds=30", "db.test:6060"},
        {"127.1:08500", "127.0.0.1:8500"},
        {"[0:0:0:0:0:0:0:1]:6060", "[::1]:6060"},
        {"[fe80::1%eth0]:6060", "[fe80::1%25eth0]:6060"},
        {"http://db.test:/a#b", "db.test:80/a"},
        {"http://db.test?to=me@other.test", "db.test:80"},
        {"unix:///run/a.sock", "unix:///run/a.sock"},
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct address address;
        assert_ok(address_parse(arena, cases[i][0], &address));
        assert_string_equal(address.display, cases[i][1]);
    }
}

static void what_is_no_address_is_refused(void **state) {
    static const char *const cases[] = {"",        "db.test",     "a b:80",         "db.test:99999", "::1:80",
                                        "unix://", "file:///etc", "[::g]:80",       "[1::2::3]:80",  "a@b@db.test:80",
                                        "a\\b:80", "db.test:80x", "db.test:80/a\nb"};
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct address address;
        assert_fails_with(address_parse(arena, cases[i], &address), "unix://");
    }
}

static void the_login_is_decoded_and_the_query_is_not(void **state) {
    AUTO(arena) arena = arena_new();
    struct address address;
    assert_ok(address_parse(arena, "https://me%40corp:p:%2Fw@db.test/?key=a%20b#part", &address));
    assert_string_equal(address.login, "me@corp:p:/w");
    assert_string_equal(address.query, "key=a%20b");
}

static bool same(const char *first, const char *second) {
    AUTO(arena) arena = arena_new();
    struct address a;
    struct address b;
    assert_ok(address_parse(arena, first, &a));
    assert_ok(address_parse(arena, second, &b));
    return address_equal(&a, &b);
}

static void only_the_same_port_of_the_same_machine_is_the_same(void **state) {
    assert_true(same("localhost:8500", "http://[::1]:8500/ui"));
    assert_true(same("https://DB.test", "db.test:443"));
    assert_false(same("localhost:8500", "localhost:8501"));
    assert_false(same("127.0.0.1:80", "127.0.0.1.db.test:80"));
    assert_false(same("unix:///a", "localhost:80"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_way_to_write_an_address_is_read),
        cmocka_unit_test(what_is_no_address_is_refused),
        cmocka_unit_test(the_login_is_decoded_and_the_query_is_not),
        cmocka_unit_test(only_the_same_port_of_the_same_machine_is_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
