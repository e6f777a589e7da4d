#include "symbols/cpu_arch.h"

#include "base/alloc.h"
#include "base/cursor.h"

static unsigned x86_64_from_perf(unsigned number) {
    static const uint8_t low[] = {0, 3, 2, 1, 4, 5, 6, 7, CPU_ARCH_PC};
    enum { R8 = 16, R15 = 23 };
    if (number < COUNT_OF(low))
        return low[number];
    if (number >= R8 && number <= R15)
        return number - R8 + 8;
    return CPU_ARCH_UNUSED_REGISTER;
}

/* A call is E8 and a four-byte offset, or FF /2 and up to five more bytes. */
static bool x86_64_ends_in_call(const uint8_t code[CPU_ARCH_MAX_CALL_BYTES]) {
    for (size_t i = 0; i + 1 < CPU_ARCH_MAX_CALL_BYTES; i++)
        if (code[i] == 0xff && (code[i + 1] >> 3 & 7) == 2)
            return true;
    return code[CPU_ARCH_MAX_CALL_BYTES - 5] == 0xe8;
}

const struct cpu_arch cpu_arch_x86_64 = {
    .stack_pointer = 7,
    .frame_pointer = 6,
    .return_address = 16,
    .address_mask = UINT64_MAX,
    .call_pushes = true,
    .arguments = {5, 4, 1, 2}, /* rdi, rsi, rdx, rcx */
    .saved_arguments = {112, 104, 96, 88},
    .syscall_keeps_argument = true,
    .perf_registers = 0xff01ff,
    .perf_optional_registers = 0xfe00, /* the flags and the segments */
    .from_perf = x86_64_from_perf,
    .ends_in_call = x86_64_ends_in_call,
};

static unsigned arm64_from_perf(unsigned number) {
    enum { PC = 32 };
    if (number < PC)
        return number;
    if (number == PC)
        return CPU_ARCH_PC;
    return CPU_ARCH_UNUSED_REGISTER;
}

/* BL; BLR; or one of the forms of BLR that check a signature. */
static bool arm64_ends_in_call(const uint8_t code[CPU_ARCH_MAX_CALL_BYTES]) {
    enum { INSTRUCTION = 4 };
    struct cursor in =
        cursor_over((struct bytes){(const char *)code + CPU_ARCH_MAX_CALL_BYTES - INSTRUCTION, INSTRUCTION});
    uint64_t last = cursor_little_endian(&in, INSTRUCTION);
    return (last & 0xfc000000) == 0x94000000 || (last & 0xfffffc1f) == 0xd63f0000 || (last & 0xfefff800) == 0xd63f0800;
}

const struct cpu_arch cpu_arch_arm64 = {
    .stack_pointer = 31,
    .frame_pointer = 29,
    .return_address = 30,
    .address_mask = (UINT64_C(1) << 48) - 1,
    .arguments = {0, 1, 2, 3},
    .saved_arguments = {0, 8, 16, 24},
    .perf_registers = UINT64_C(0x1ffffffff),
    .perf_optional_registers = ~UINT64_C(0x1ffffffff),
    .from_perf = arm64_from_perf,
    .ends_in_call = arm64_ends_in_call,
};

const struct cpu_arch *cpu_arch_host(void) {
#if defined(__x86_64__)
    return &cpu_arch_x86_64;
#elif defined(__aarch64__)
    return &cpu_arch_arm64;
#else
    return NULL;
#endif
}

const struct cpu_arch *cpu_arch_from_perf_mask(uint64_t register_mask) {
    static const struct cpu_arch *const known[] = {&cpu_arch_x86_64, &cpu_arch_arm64};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if ((register_mask & ~known[i]->perf_optional_registers) == known[i]->perf_registers)
            return known[i];
    return NULL;
}
