/* Runs at a uprobe, and writes one perf sample. It chooses at random, by the allocation's size, between two sets of
 * perf events: one that records only the registers, and one that also copies the stack. */
#include <linux/bpf.h>

#include <bpf/bpf_helpers.h>

#include "sources/native/bpf/bpf_config.h"

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct uprobe_config);
} config SEC(".maps");

/* libbpf gives each an entry for every CPU. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __uint(key_size, sizeof(__u32));
    __uint(value_size, sizeof(__u32));
} plain_events SEC(".maps"), stack_events SEC(".maps");

/* The verifier allows only constant offsets into the context. Unrolling and `volatile` keep each of them constant. */
static __always_inline __u64 read_register(const volatile __u64 *registers, __s32 index, __u64 fallback) {
    __u64 result = fallback;
#pragma unroll
    for (__s32 i = 0; i < UPROBE_MAX_REGISTERS; i++) {
        __u64 value = registers[i];
        if (i == index)
            result = value;
    }
    return result;
}

SEC("uprobe/allocator")
int cprof_program(void *registers) {
    __u32 key = 0;
    const struct uprobe_config *probe = bpf_map_lookup_elem(&config, &key);
    if (!probe)
        return 0;
    __u64 size = read_register(registers, probe->size_register, probe->fixed_size);
    __u64 count = read_register(registers, probe->count_register, 1);
    __u32 tag = probe->tag;
    if (bpf_get_prandom_u32() % UPROBE_PERIOD < size * count)
        bpf_perf_event_output(registers, &stack_events, BPF_F_CURRENT_CPU, &tag, sizeof tag);
    else
        bpf_perf_event_output(registers, &plain_events, BPF_F_CURRENT_CPU, &tag, sizeof tag);
    return 0;
}

/* bpf_perf_event_output needs a GPL-compatible licence. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";
