/* What it takes to write a few BPF instructions by hand, and to give them to the kernel. */
#pragma once

#include <linux/bpf.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STEP(operation, to, from, offset, constant) ((struct bpf_insn){operation, to, from, offset, constant})
#define COPY(to, from) STEP(BPF_ALU64 | BPF_MOV | BPF_X, to, from, 0, 0)
#define SET(to, constant) STEP(BPF_ALU | BPF_MOV | BPF_K, to, 0, 0, constant)
#define CALL(helper) STEP(BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_##helper)

/* Two steps each. */
#define SET_WIDE(to, constant) \
    STEP(BPF_LD | BPF_DW | BPF_IMM, to, 0, 0, (int32_t)(constant)), STEP(0, 0, 0, 0, (int32_t)((constant) >> 32))
#define SET_MAP(to, map) STEP(BPF_LD | BPF_DW | BPF_IMM, to, BPF_PSEUDO_MAP_FD, 0, map), STEP(0, 0, 0, 0, 0)
#define SET_LOCAL(to, offset) COPY(to, BPF_FRAME), STEP(BPF_ALU64 | BPF_ADD | BPF_K, to, 0, 0, offset)
#define RETURN(constant) SET(BPF_REG_0, constant), STEP(BPF_JMP | BPF_EXIT, 0, 0, 0, 0)

enum { BPF_FRAME = BPF_REG_10 };

/* The kernel wants every byte that a command does not use to be zero. */
static const union bpf_attr bpf_blank;

static inline int bpf_call(enum bpf_cmd command, union bpf_attr *request) {
    return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

/* A descriptor, or -1 and errno. */
static inline int bpf_load(enum bpf_prog_type type, const struct bpf_insn *steps, size_t count) {
    union bpf_attr request = bpf_blank;
    request.prog_type = type;
    request.insns = (uintptr_t)steps;
    request.insn_cnt = (uint32_t)count;
    request.license = (uintptr_t) "Dual MIT/GPL"; /* perf_event_output is only for such programs */
    return bpf_call(BPF_PROG_LOAD, &request);
}
