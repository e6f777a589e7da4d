/* All that depends on the CPU architecture. Every build knows all of them, because a recording can be read on any
 * machine. */
#pragma once

#include "base/bytes.h"

enum { CPU_ARCH_ARGUMENTS = 4, CPU_ARCH_MAX_CALL_BYTES = 7, CPU_ARCH_PC = 0xfe, CPU_ARCH_UNUSED_REGISTER = 0xff };

/* Registers are identified by their DWARF numbers. A function's result is in register 0. */
struct cpu_arch {
    unsigned stack_pointer, frame_pointer, return_address;
    uint64_t address_mask; /* the bits of a return address that are not a pointer signature */
    bool call_pushes;      /* a call pushes the return address; then `return_address` stands for the pc */

    unsigned arguments[CPU_ARCH_ARGUMENTS];
    int16_t saved_arguments[CPU_ARCH_ARGUMENTS]; /* their offsets in the kernel's struct pt_regs */
    bool syscall_keeps_argument; /* the first argument survives a system call, and is not replaced by the result */

    uint64_t perf_registers;          /* those that unwinding needs, for `sample_regs_user` */
    uint64_t perf_optional_registers; /* those that `perf record` may ask for too */
    /* Converts perf's register number to DWARF's, or to CPU_ARCH_PC or CPU_ARCH_UNUSED_REGISTER. */
    unsigned (*from_perf)(unsigned number);

    /* Whether these bytes may end in a call instruction, so that the address after them may be a return address. */
    bool (*ends_in_call)(const uint8_t code[CPU_ARCH_MAX_CALL_BYTES]);
};

extern const struct cpu_arch cpu_arch_x86_64, cpu_arch_arm64;

/* The architecture that this program runs on. NULL if it is neither, and then stacks cannot be unwound. */
const struct cpu_arch *cpu_arch_host(void);

/* The architecture whose perf samples have these registers, or NULL. */
const struct cpu_arch *cpu_arch_from_perf_mask(uint64_t register_mask);
