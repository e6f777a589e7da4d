#include "sources/native/uprobe_program.h"

#include <linux/bpf.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/alloc.h"
#include "symbols/processor.h"

#define STEP(operation, to, from, offset, constant) ((struct bpf_insn){operation, to, from, offset, constant})
#define COPY(to, from) STEP(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define SET(to, constant) STEP(BPF_ALU | BPF_MOV | BPF_K, to, 0, 0, constant)
#define SET_MAP(to, map) STEP(BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_FD, 0, map), STEP(0, 0, 0, 0, 0)
#define ARGUMENT_OR(to, argument, constant) \
    ((argument) == UPROBE_NO_ARGUMENT ? SET(to, constant) \
                                      : STEP(BPF_LDX | BPF_MEM | BPF_DW, to, CONTEXT, place_of(argument), 0))
#define CALL(helper) STEP(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)

enum { CONTEXT = BPF_REG_6, SIZE = BPF_REG_7, TIMES = BPF_REG_8, FRAME = BPF_REG_10, TAG_BYTES = sizeof(uint32_t) };

/* The kernel wants every byte that a command does not use to be zero. */
static const union bpf_attr blank;

static int bpf(enum bpf_cmd command, union bpf_attr *request) {
    return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

int uprobe_program_new_outlet(uint32_t cpus) {
    union bpf_attr request = blank;
    request.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
    request.key_size = request.value_size = sizeof(uint32_t);
    request.max_entries = cpus;
    return bpf(BPF_MAP_CREATE, &request);
}

int uprobe_program_connect(int outlet, uint32_t cpu, int event) {
    union bpf_attr request = blank;
    request.map_fd = (uint32_t)outlet;
    request.key = (uintptr_t)&cpu;
    request.value = (uintptr_t)&event;
    return bpf(BPF_MAP_UPDATE_ELEM, &request);
}

/* The program's context is the thread's registers. */
static int16_t place_of(int argument) {
    return processor_here()->saved_arguments[argument];
}

int uprobe_program_load(uint32_t tag, struct uprobe_size size, int plain_outlet, int stack_outlet) {
    /* NOLINTBEGIN(misc-redundant-expression): several parts of an opcode are zero */
    const struct bpf_insn steps[] = {
        COPY(CONTEXT, BPF_REG_1),
        ARGUMENT_OR(SIZE, size.argument, size.fixed),
        ARGUMENT_OR(TIMES, size.times, 1),
        STEP(BPF_ALU64 | BPF_MUL | BPF_X, SIZE, TIMES, 0, 0),

        /* outlet = random % UPROBE_PERIOD < size ? stack_outlet : plain_outlet */
        CALL(get_prandom_u32),
        STEP(BPF_ALU | BPF_MOD | BPF_K, BPF_REG_0, 0, 0, UPROBE_PERIOD),
        SET_MAP(BPF_REG_2, stack_outlet),
        STEP(BPF_JMP | BPF_JGT | BPF_X, SIZE, BPF_REG_0, 2, 0),
        SET_MAP(BPF_REG_2, plain_outlet),

        /* perf_event_output(context, outlet, BPF_F_CURRENT_CPU, &tag, sizeof tag) */
        STEP(BPF_ST | BPF_MEM | BPF_W, FRAME, 0, -TAG_BYTES, (int32_t)tag),
        COPY(BPF_REG_1, CONTEXT),
        SET(BPF_REG_3, -1),
        COPY(BPF_REG_4, FRAME),
        STEP(BPF_ALU64 | BPF_ADD | BPF_K, BPF_REG_4, 0, 0, -TAG_BYTES),
        SET(BPF_REG_5, TAG_BYTES),
        CALL(perf_event_output),

        SET(BPF_REG_0, 0),
        STEP(BPF_JMP | BPF_EXIT, 0, 0, 0, 0),
    };
    /* NOLINTEND(misc-redundant-expression) */
    union bpf_attr request = blank;
    request.prog_type = BPF_PROG_TYPE_KPROBE;
    request.insns = (uintptr_t)steps;
    request.insn_cnt = COUNT_OF(steps);
    request.license = (uintptr_t) "Dual MIT/GPL"; /* perf_event_output is only for such programs */
    return bpf(BPF_PROG_LOAD, &request);
}
