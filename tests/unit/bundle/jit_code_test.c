#include "symbols/jit_code.h"

#include "support/test.h"

static void each_runtimes_names_get_one_spelling(void **state) {
    static const char *const cases[][2] = {
        {"JS:~render /srv/page.js:12:3", "render (/srv/page.js:12)"},
        {"JS:^render /srv/page.js:12:3", "render (/srv/page.js:12)"},
        {"LazyCompile:*render file:///srv/page.js:12", "render (/srv/page.js:12)"},
        {"JS:*get size /srv/my shop/cart.js:4:1", "get size (/srv/my shop/cart.js:4)"},
        {"JS:* node:events:7:9", "(anonymous) (node:events:7)"},
        {"py::Cart.total:/srv/cart.py", "Cart.total (/srv/cart.py)"},
        {"int shop.Cart.add(java.lang.String, int)", "shop.Cart.add"},
        {"void [Shop] Shop.Cart::Add(int32)[Optimized]", "void [Shop] Shop.Cart::Add(int32)[Optimized]"},
        {"Script::Run", "Script::Run"},
    };
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(jit_code_new(arena, 0, bytes_of(cases[i][0])).name, cases[i][1]);
}

enum { CODE = 0x1000, STACK = 0x8000, CALLER = 0x2000, CALLERS_RBP = 0x9000 };

static void assert_steps_to_caller(const struct jit_code *code, const uint64_t *stack, size_t size, uint64_t rbp) {
    const struct cpu_arch *x86 = &cpu_arch_x86_64;
    struct unwind_state thread = unwind_start(x86, CODE + 0x40, STACK, (struct bytes){(const char *)stack, size});
    unwind_set(&thread, x86->frame_pointer, rbp);
    assert_int_equal(jit_code_step(code, &thread), UNWIND_STEPPED);
    assert_int_equal(thread.pc, CALLER);
    assert_int_equal(thread.registers[x86->stack_pointer], STACK + size);
    assert_int_equal(thread.registers[x86->frame_pointer], CALLERS_RBP);
}

static void a_java_method_is_left_by_the_frame_size_in_either_prologue(void **state) {
    static const char pushing[] = "\x89\x84\x24\x00\xc0\xfe\xff\x55\x48\x83\xec\x10";
    static const char storing[] = "\x48\x81\xec\x18\x00\x00\x00\x48\x89\x6c\x24\x10";
    const struct bytes prologues[] = {{pushing, sizeof pushing - 1}, {storing, sizeof storing - 1}};
    const uint64_t stack[] = {1, 2, CALLERS_RBP, CALLER};
    AUTO(arena) arena = arena_new();
    for (size_t i = 0; i < COUNT_OF(prologues); i++) {
        struct jit_code code = jit_code_new(arena, CODE, bytes_of("void shop.Cart.add()"));
        jit_code_read_prologue(&code, prologues[i]);
        assert_steps_to_caller(&code, stack, sizeof stack, 77);
    }
}

static void a_python_trampoline_is_left_with_a_frame_pointer_or_without(void **state) {
    AUTO(arena) arena = arena_new();
    struct jit_code code = jit_code_new(arena, CODE, bytes_of("py::main:app.py"));
    assert_steps_to_caller(&code, (const uint64_t[]){77, CALLER}, 16, CALLERS_RBP);
    assert_steps_to_caller(&code, (const uint64_t[]){CALLERS_RBP, CALLER}, 16, STACK);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_runtimes_names_get_one_spelling),
        cmocka_unit_test(a_java_method_is_left_by_the_frame_size_in_either_prologue),
        cmocka_unit_test(a_python_trampoline_is_left_with_a_frame_pointer_or_without),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
