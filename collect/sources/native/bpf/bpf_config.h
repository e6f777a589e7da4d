/* The parameters of the BPF programs. Both they and the collector include this. */
#pragma once

#include <linux/types.h>

/* Each process is one test at every tick of every CPU. */
enum { PID_FILTER_MAX_PROCESSES = 256 };

/* BPF cannot translate a pid into the collector's PID namespace, so a process is identified in its own. */
struct pid_filter_process {
    __u64 namespace_device, namespace_inode;
    __u64 pid;
};

struct pid_filter_config {
    __u64 count;
    struct pid_filter_process processes[PID_FILTER_MAX_PROCESSES];
};

/* An allocation's stack is recorded with the probability size / UPROBE_PERIOD. */
enum { UPROBE_PERIOD = 512 << 10 };

/* Registers are given as word indexes into the kernel's struct pt_regs, below UPROBE_MAX_REGISTERS. */
enum { UPROBE_MAX_REGISTERS = 16, UPROBE_NO_REGISTER = -1 };

struct uprobe_config {
    __u32 tag;            /* the raw data of each sample */
    __s32 size_register;  /* or UPROBE_NO_REGISTER, to use `fixed_size` */
    __s32 count_register; /* a factor of the size, as calloc has; or UPROBE_NO_REGISTER */
    __u32 fixed_size;
};
