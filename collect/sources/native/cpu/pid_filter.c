#include "sources/native/cpu/pid_filter.h"

#include <sys/stat.h>

#include "sources/native/bpf/bpf_config.h"
#include "sources/native/bpf/bpf_loader.h"
#include "system/procfs.h"

int pid_filter_load(const pid_t *pids, size_t count) {
    if (count > PID_FILTER_MAX_PROCESSES)
        return -1;
    struct pid_filter_config config = {.count = count};
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *path = xasprintf("/proc/%d/ns/pid", (int)pids[i]);
        struct stat namespace_file;
        if (stat(path, &namespace_file) != 0)
            return -1;
        config.processes[i] = (struct pid_filter_process){.namespace_device = namespace_file.st_dev,
                                                          .namespace_inode = namespace_file.st_ino,
                                                          .pid = (__u64)procfs_namespace_pid(pids[i])};
    }
    return bpf_loader_load(BPF_LOADER_PID_FILTER, &config, NULL, 0);
}
