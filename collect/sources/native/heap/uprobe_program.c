#include "sources/native/heap/uprobe_program.h"

#include <bpf/bpf.h>

#include "base/alloc.h"
#include "sources/native/bpf/bpf_loader.h"
#include "symbols/cpu_arch.h"

int uprobe_program_new_perf_map(void) {
    return bpf_loader_create_map(BPF_LOADER_UPROBE, "plain_events"); /* "stack_events" is declared the same */
}

int uprobe_program_connect(int map_fd, uint32_t cpu, int event_fd) {
    return bpf_map_update_elem(map_fd, &cpu, &event_fd, BPF_ANY);
}

static int32_t register_of(int argument) {
    if (argument == UPROBE_NO_ARGUMENT)
        return UPROBE_NO_REGISTER;
    return cpu_arch_host()->saved_arguments[argument] / (int32_t)sizeof(uint64_t);
}

int uprobe_program_load(uint32_t tag, struct uprobe_size size, int plain_map_fd, int stack_map_fd) {
    struct uprobe_config config = {.tag = tag,
                                   .size_register = register_of(size.argument),
                                   .count_register = register_of(size.count_argument),
                                   .fixed_size = size.fixed};
    struct bpf_loader_map maps[] = {{"plain_events", plain_map_fd}, {"stack_events", stack_map_fd}};
    return bpf_loader_load(BPF_LOADER_UPROBE, &config, maps, COUNT_OF(maps));
}
