/* All that depends on the processor. A recording is read on any machine, so every build knows each of them. */
#pragma once

#include "base/bytes.h"

enum { PROCESSOR_ARGUMENTS = 4, PROCESSOR_LONGEST_CALL = 7, PROCESSOR_PC = 0xfe, PROCESSOR_NOT_NEEDED = 0xff };

/* Registers go by their DWARF numbers. A function's result is in register 0. */
struct processor {
    unsigned stack_pointer, frame_pointer, return_address;
    uint64_t address_mask; /* the bits of a return address that are not a signature */
    bool call_pushes;      /* the return address, which then has no register: its number stands for the pc */

    unsigned arguments[PROCESSOR_ARGUMENTS];
    int16_t saved_arguments[PROCESSOR_ARGUMENTS]; /* their offsets in the kernel's struct pt_regs */
    bool system_call_keeps_argument;              /* the first one; otherwise the result takes its place */

    uint64_t perf_registers; /* those that unwinding needs, for `sample_regs_user` */
    uint64_t perf_others;    /* those that `perf record` may ask for too */
    /* From perf's number for a register to DWARF's, PROCESSOR_PC or PROCESSOR_NOT_NEEDED. */
    unsigned (*from_perf)(unsigned number);

    /* Whether the code just before an address may be a call, so that the address may be a return address. */
    bool (*ends_in_call)(const uint8_t code[PROCESSOR_LONGEST_CALL]);
};

extern const struct processor processor_x86_64, processor_arm64;

/* The one that this program runs on, or NULL where it is neither. Stacks can't be unwound there. */
const struct processor *processor_here(void);

/* The one whose samples have these registers, or NULL. */
const struct processor *processor_of_perf(uint64_t register_mask);
