/* All that depends on the processor. A recording is read on any machine, so every build knows each of them. */
#pragma once

#include "base/bytes.h"

enum { CPU_ARCH_ARGUMENTS = 4, CPU_ARCH_MAX_CALL_BYTES = 7, CPU_ARCH_PC = 0xfe, CPU_ARCH_UNUSED_REGISTER = 0xff };

/* Registers go by their DWARF numbers. A function's result is in register 0. */
struct cpu_arch {
    unsigned stack_pointer, frame_pointer, return_address;
    uint64_t address_mask; /* the bits of a return address that are not a signature */
    bool call_pushes;      /* the return address, which then has no register: its number stands for the pc */

    unsigned arguments[CPU_ARCH_ARGUMENTS];
    int16_t saved_arguments[CPU_ARCH_ARGUMENTS]; /* their offsets in the kernel's struct pt_regs */
    bool syscall_keeps_argument;                 /* the first one; otherwise the result takes its place */

    uint64_t perf_registers;          /* those that unwinding needs, for `sample_regs_user` */
    uint64_t perf_optional_registers; /* those that `perf record` may ask for too */
    /* From perf's number for a register to DWARF's, CPU_ARCH_PC or CPU_ARCH_UNUSED_REGISTER. */
    unsigned (*from_perf)(unsigned number);

    /* Whether the code just before an address may be a call, so that the address may be a return address. */
    bool (*ends_in_call)(const uint8_t code[CPU_ARCH_MAX_CALL_BYTES]);
};

extern const struct cpu_arch cpu_arch_x86_64, cpu_arch_arm64;

/* The one that this program runs on, or NULL where it is neither. Stacks can't be unwound there. */
const struct cpu_arch *cpu_arch_host(void);

/* The one whose samples have these registers, or NULL. */
const struct cpu_arch *cpu_arch_from_perf_mask(uint64_t register_mask);
