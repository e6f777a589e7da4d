#include "support/test.h"

#include <sys/user.h>

#include "symbols/cpu_arch.h"

static void the_saved_arguments_are_where_the_kernel_puts_them(void **state) {
#define AT(field) offsetof(struct user_regs_struct, field)
#ifdef __x86_64__
    const int16_t wanted[CPU_ARCH_ARGUMENTS] = {AT(rdi), AT(rsi), AT(rdx), AT(rcx)};
#else
    const int16_t wanted[CPU_ARCH_ARGUMENTS] = {AT(regs[0]), AT(regs[1]), AT(regs[2]), AT(regs[3])};
#endif
    assert_memory_equal(cpu_arch_host()->saved_arguments, wanted, sizeof wanted);
}

/* The bytes are llvm-mc's. */
static void a_call_is_told_from_other_code(void **state) {
    static const struct {
        const struct cpu_arch *processor;
        uint8_t code[CPU_ARCH_MAX_CALL_BYTES];
        bool is_call;
    } cases[] = {
        {&cpu_arch_x86_64, {0x90, 0x90, 0xe8, 1, 2, 3, 4}, true},              /* call rel32 */
        {&cpu_arch_x86_64, {0x90, 0x90, 0x90, 0x90, 0x90, 0xff, 0xd0}, true},  /* call *%rax */
        {&cpu_arch_x86_64, {0x90, 0x90, 0x90, 0x90, 0x90, 0xff, 0xe0}, false}, /* jmp *%rax */
        {&cpu_arch_arm64, {0, 0, 0, 0xff, 0xff, 0xff, 0x97}, true},            /* bl .-4 */
        {&cpu_arch_arm64, {0, 0, 0, 0x00, 0x01, 0x3f, 0xd6}, true},            /* blr x8 */
        {&cpu_arch_arm64, {0, 0, 0, 0x09, 0x09, 0x3f, 0xd7}, true},            /* blraa x8, x9 */
        {&cpu_arch_arm64, {0, 0, 0, 0x1f, 0x0d, 0x3f, 0xd6}, true},            /* blrabz x8 */
        {&cpu_arch_arm64, {0, 0, 0, 0xff, 0xff, 0xff, 0x17}, false},           /* b .-4 */
        {&cpu_arch_arm64, {0, 0, 0, 0x00, 0x01, 0x1f, 0xd6}, false},           /* br x8 */
        {&cpu_arch_arm64, {0, 0, 0, 0xc0, 0x03, 0x5f, 0xd6}, false},           /* ret */
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(cases[i].processor->ends_in_call(cases[i].code), cases[i].is_call);
}

static void the_registers_of_a_sample_tell_its_processor(void **state) {
    assert_ptr_equal(cpu_arch_from_perf_mask(0xff01ff), &cpu_arch_x86_64);
    assert_ptr_equal(cpu_arch_from_perf_mask(0xff0fff), &cpu_arch_x86_64);
    assert_ptr_equal(cpu_arch_from_perf_mask(0x1ffffffff), &cpu_arch_arm64);
    assert_ptr_equal(cpu_arch_from_perf_mask(0x4001ffffffff), &cpu_arch_arm64); /* with SVE's vector length */
    assert_null(cpu_arch_from_perf_mask(0xffff));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_saved_arguments_are_where_the_kernel_puts_them),
        cmocka_unit_test(a_call_is_told_from_other_code),
        cmocka_unit_test(the_registers_of_a_sample_tell_its_processor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
