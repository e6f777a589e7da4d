#include "support/test.h"

#include "net/proxy.h"

static const char *proxy_for(const char *text, bool tls) {
    AUTO(arena) arena = arena_new();
    struct address address;
    assert_ok(address_parse(arena, text, &address));
    return proxy_from_environment(&address, tls);
}

static void the_variable_goes_by_the_scheme_and_upper_case_goes_first(void **state) {
    clearenv();
    setenv("ALL_PROXY", "all", 1);
    assert_null(proxy_for("db.test:80", false));
    setenv("http_proxy", "lower", 1);
    assert_string_equal(proxy_for("db.test:80", false), "lower");
    setenv("HTTP_PROXY", "upper", 1);
    assert_string_equal(proxy_for("db.test:80", false), "upper");
    assert_null(proxy_for("db.test:80", true));
    assert_null(proxy_for("localhost:80", false));
}

static void no_proxy_takes_domains_addresses_networks_and_ports(void **state) {
    static const struct {
        const char *no_proxy, *address;
        bool is_direct;
    } cases[] = {
        {"*", "db.test:80", true},
        {"a.test, DB.test", "db.test:80", true},
        {"db.test", "a.db.test:80", true},
        {"db.test", "mydb.test:80", false},
        {"*.db.test", "a.db.test:80", true},
        {".db.test", "db.test:80", false},
        {"db.test:80", "db.test:80", true},
        {"db.test:81", "db.test:80", false},
        {"192.0.2.1:80", "192.0.2.1:80", true},
        {"2.1", "192.0.2.1:80", false},
        {"192.0.2.0/25", "192.0.2.127:80", true},
        {"192.0.2.0/25", "192.0.2.128:80", false},
        {"2001:db8::1", "[2001:db8::1]:80", true},
        {"[2001:db8::1]:81", "[2001:db8::1]:80", false},
        {"2001:db8::/32", "[2001:db8::1]:80", true},
        {",:,/,.,192.0.2.0/999", "192.0.2.1:80", false},
    };
    clearenv();
    setenv("HTTP_PROXY", "proxy", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        setenv("no_proxy", cases[i].no_proxy, 1);
        bool is_direct = proxy_for(cases[i].address, false) == NULL;
        if (is_direct != cases[i].is_direct)
            fail_msg("wrong for %s with %s", cases[i].address, cases[i].no_proxy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_variable_goes_by_the_scheme_and_upper_case_goes_first),
        cmocka_unit_test(no_proxy_takes_domains_addresses_networks_and_ports),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
