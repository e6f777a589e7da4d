#include "facts/stacks/function_name.h"

#include "support/test.h"

static void native_names_are_split_at_their_outermost_scopes(void **state) {
    static const struct {
        const char *name, *module, *owner, *method;
        bool closure;
    } cases[] = {
        {"mill::Stone::grind", "mill", "mill::Stone", "grind", false},
        {"mill::Bin<std::pair<int, int> >::fill<std::string>", "mill", "mill::Bin<std::pair<int, int> >", "fill",
         false},
        {"mill::Stone::grind(std::string const&) const", "mill", "mill::Stone", "grind", false},
        {"mill::Stone::operator<", "mill", "mill::Stone", "operator", false},
        {"mill::Stone::grind()::{lambda(int)#1}::operator()", "mill", "mill::Stone", "grind", true},
        {"Stone::grind[abi:cxx11]", "main", "Stone", "grind", false},
        {"<mill::Stone as core::ops::Drop>::drop", "mill", "mill::Stone", "drop", false},
        {"mill::run::{{closure}}", "mill", "mill", "run", true},
        {"grind.isra.0", "main", "grind", "grind", false},
        {"grind.cold", "main", "grind", "grind", false},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct function_name parts = function_name_parse(bytes_of(cases[i].name));
        if (parts.language != LANGUAGE_NATIVE || !bytes_is(parts.module, cases[i].module) ||
            !bytes_is(parts.owner, cases[i].owner) || !bytes_is(parts.method, cases[i].method) ||
            parts.is_closure != cases[i].closure)
            fail_msg("%s: module %.*s, owner %.*s, method %.*s", cases[i].name, BYTES_ARG(parts.module),
                     BYTES_ARG(parts.owner), BYTES_ARG(parts.method));
    }
}

static void go_names_are_not_taken_for_a_compilers_copies(void **state) {
    static const char *const names[] = {"mime.part.size", "example.com/llvm.part.func1", "app.(*Bin).cold"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_int_equal(function_name_parse(bytes_of(names[i])).language, LANGUAGE_GO);
}

static void java_names_are_split_however_a_profiler_writes_them(void **state) {
    static const struct {
        const char *name, *package, *owner, *method;
        bool closure;
    } cases[] = {
        {"com.example.shop.Cart.add", "com.example.shop", "com.example.shop.Cart", "add", false},
        {"com/example/shop/Cart.add", "com/example/shop", "com/example/shop/Cart", "add", false},
        {"int com.example.Cart.add(java.lang.String)", "com.example", "com.example.Cart", "add", false},
        {"com.example.Cart$Line.total", "com.example", "com.example.Cart$Line", "total", false},
        {"com.example.Cart.lambda$add$0", "com.example", "com.example.Cart", "lambda$add$0", true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct function_name parts = function_name_parse(bytes_of(cases[i].name));
        if (parts.language != LANGUAGE_JAVA || !bytes_is(parts.package, cases[i].package) ||
            !bytes_is(parts.owner, cases[i].owner) || !bytes_is(parts.method, cases[i].method) ||
            parts.is_closure != cases[i].closure)
            fail_msg("%s: package %.*s, owner %.*s, method %.*s", cases[i].name, BYTES_ARG(parts.package),
                     BYTES_ARG(parts.owner), BYTES_ARG(parts.method));
    }
    assert_int_equal(function_name_parse(bytes_of("example.com/shop/cart.Service.Add")).language, LANGUAGE_GO);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(native_names_are_split_at_their_outermost_scopes),
        cmocka_unit_test(go_names_are_not_taken_for_a_compilers_copies),
        cmocka_unit_test(java_names_are_split_however_a_profiler_writes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
