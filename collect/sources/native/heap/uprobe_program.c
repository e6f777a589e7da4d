#include "sources/native/heap/uprobe_program.h"

#include "base/alloc.h"
#include "sources/native/bpf.h"
#include "symbols/cpu_arch.h"

#define ARGUMENT_OR(to, argument, constant) \
    ((argument) == UPROBE_NO_ARGUMENT ? SET(to, constant) \
                                      : STEP(BPF_LDX | BPF_MEM | BPF_DW, to, CONTEXT, place_of(argument), 0))

enum { CONTEXT = BPF_REG_6, SIZE = BPF_REG_7, TIMES = BPF_REG_8, TAG_BYTES = sizeof(uint32_t) };

int uprobe_program_new_perf_map(uint32_t cpus) {
    union bpf_attr request = bpf_blank;
    request.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
    request.key_size = request.value_size = sizeof(uint32_t);
    request.max_entries = cpus;
    return bpf_call(BPF_MAP_CREATE, &request);
}

int uprobe_program_connect(int outlet, uint32_t cpu, int event) {
    union bpf_attr request = bpf_blank;
    request.map_fd = (uint32_t)outlet;
    request.key = (uintptr_t)&cpu;
    request.value = (uintptr_t)&event;
    return bpf_call(BPF_MAP_UPDATE_ELEM, &request);
}

/* The program's context is the thread's registers. */
static int16_t place_of(int argument) {
    return cpu_arch_host()->saved_arguments[argument];
}

int uprobe_program_load(uint32_t tag, struct uprobe_size size, int plain_outlet, int stack_outlet) {
    /* NOLINTBEGIN(misc-redundant-expression): several parts of an opcode are zero */
    const struct bpf_insn steps[] = {
        COPY(CONTEXT, BPF_REG_1),
        ARGUMENT_OR(SIZE, size.argument, size.fixed),
        ARGUMENT_OR(TIMES, size.count_argument, 1),
        STEP(BPF_ALU64 | BPF_MUL | BPF_X, SIZE, TIMES, 0, 0),

        /* outlet = random % UPROBE_PERIOD < size ? stack_outlet : plain_outlet */
        CALL(get_prandom_u32),
        STEP(BPF_ALU | BPF_MOD | BPF_K, BPF_REG_0, 0, 0, UPROBE_PERIOD),
        SET_MAP(BPF_REG_2, stack_outlet),
        STEP(BPF_JMP | BPF_JGT | BPF_X, SIZE, BPF_REG_0, 2, 0),
        SET_MAP(BPF_REG_2, plain_outlet),

        /* perf_event_output(context, outlet, BPF_F_CURRENT_CPU, &tag, sizeof tag) */
        STEP(BPF_ST | BPF_MEM | BPF_W, BPF_FRAME, 0, -TAG_BYTES, (int32_t)tag),
        COPY(BPF_REG_1, CONTEXT),
        SET(BPF_REG_3, -1),
        SET_LOCAL(BPF_REG_4, -TAG_BYTES),
        SET(BPF_REG_5, TAG_BYTES),
        CALL(perf_event_output),

        RETURN(0),
    };
    /* NOLINTEND(misc-redundant-expression) */
    return bpf_load(BPF_PROG_TYPE_KPROBE, steps, COUNT_OF(steps));
}
