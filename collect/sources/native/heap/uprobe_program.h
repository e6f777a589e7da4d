/* The few BPF instructions that run at a uprobe: they write one perf sample, with or without the stack.
 * A uprobe's own perf event covers one thread, and must never be inherited: the kernel would look for the file's name
 * in the target's memory, and fail its fork. A program on that event runs for every thread of the process. */
#pragma once

#include <stdint.h>

enum { UPROBE_PERIOD = 512 << 10, UPROBE_NO_ARGUMENT = -1 };

/* The stack is taken with the probability size / UPROBE_PERIOD. */
struct uprobe_size {
    int argument;       /* from 0; with UPROBE_NO_ARGUMENT, the size is `fixed` */
    int count_argument; /* another argument to multiply it by, or UPROBE_NO_ARGUMENT */
    int32_t fixed;
};

/* Each gives a descriptor, or -1 and errno. An outlet holds a PERF_COUNT_SW_BPF_OUTPUT event for each CPU. */
int uprobe_program_new_perf_map(uint32_t cpus);
int uprobe_program_load(uint32_t tag, struct uprobe_size size, int plain_outlet, int stack_outlet);

/* 0, or -1 and errno. */
int uprobe_program_connect(int outlet, uint32_t cpu, int event);
