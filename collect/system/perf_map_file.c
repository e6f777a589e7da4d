#include "system/perf_map_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "paths/safe_open.h"
#include "system/procfs.h"

static bool is_map_or_dump(void *context, struct bytes link) {
    (void)context;
    struct bytes name = bytes_base_name(link);
    return (bytes_starts_with(name, "perf-") && bytes_contains(name, ".map")) ||
           (bytes_starts_with(name, "jit-") && bytes_contains(name, ".dump"));
}

bool perf_map_file_claim(struct perf_map_file *file, pid_t pid) {
    if (procfs_any_fd_matches(pid, is_map_or_dump, NULL))
        return false;
    AUTO_FREE char *name = xasprintf("perf-%d.map", procfs_namespace_pid(pid));
    struct stat status;
    int tmp_fd = safe_open_path((struct safe_open_options){.pid = pid}, "/tmp", &status);
    if (tmp_fd < 0)
        return false;
    if (fstatat(tmp_fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
        close(tmp_fd);
        return S_ISREG(status.st_mode) && status.st_nlink == 1 && status.st_uid == procfs_uid(pid);
    }
    *file = (struct perf_map_file){TAKE(name), tmp_fd};
    return true;
}

void perf_map_file_remove(struct perf_map_file *file) {
    if (!file->name)
        return;
    unlinkat(file->tmp_fd, file->name, 0);
    close(file->tmp_fd);
    free(TAKE(file->name));
}
