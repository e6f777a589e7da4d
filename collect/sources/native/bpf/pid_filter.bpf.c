/* Runs at each tick of a per-CPU perf event, and lets the kernel take the sample only in the configured processes. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "sources/native/bpf/bpf_config.h"

enum { DROP_SAMPLE = 0, KEEP_SAMPLE = 1 };

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct pid_filter_config);
} config SEC(".maps");

SEC("perf_event")
int cprof_program(void *context) {
    (void)context;
    __u32 key = 0;
    const struct pid_filter_config *filter = bpf_map_lookup_elem(&config, &key);
    if (!filter)
        return DROP_SAMPLE;
    for (__u64 i = 0; i < PID_FILTER_MAX_PROCESSES && i < filter->count; i++) {
        const struct pid_filter_process *process = &filter->processes[i];
        struct bpf_pidns_info ids; /* zeroed by the helper if the current task is in another namespace */
        bpf_get_ns_current_pid_tgid(process->namespace_device, process->namespace_inode, &ids, sizeof ids);
        if (ids.tgid == process->pid)
            return KEEP_SAMPLE;
    }
    return DROP_SAMPLE;
}

char LICENSE[] SEC("license") = "Dual MIT/GPL";
