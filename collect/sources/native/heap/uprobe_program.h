/* Loads bpf/uprobe.bpf.c, which writes one perf sample at each hit of a uprobe, with or without the stack.
 *
 * The uprobe's own perf event cannot do that. It covers only one thread, and it must never be inherited: the kernel
 * would look for the file's path in the target's memory, and fail the target's fork. A BPF program that is attached to
 * that event runs for every thread of the process. */
#pragma once

#include <stdint.h>

#include "sources/native/bpf/bpf_config.h"

enum { UPROBE_NO_ARGUMENT = -1 };

/* How a probe computes the allocation's size. The stack is recorded with the probability size / UPROBE_PERIOD. */
struct uprobe_size {
    int argument;       /* from 0; with UPROBE_NO_ARGUMENT, the size is `fixed` */
    int count_argument; /* another argument to multiply it by, or UPROBE_NO_ARGUMENT */
    uint32_t fixed;
};

/* Creates a map for one PERF_COUNT_SW_BPF_OUTPUT event on each CPU. Returns its fd, or -1 and sets errno. */
int uprobe_program_new_perf_map(void);

/* Puts a CPU's event into such a map. Returns 0, or a negative number and sets errno. */
int uprobe_program_connect(int map_fd, uint32_t cpu, int event_fd);

/* Returns the program's fd, or -1 and sets errno. Each of its samples has `tag` as its raw data. */
int uprobe_program_load(uint32_t tag, struct uprobe_size size, int plain_map_fd, int stack_map_fd);
