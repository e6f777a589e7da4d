#include "sources/native/perf/tracepoint.h"

#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sources/system/procfs.h"

static uint64_t read_id(const char *folder, const char *name) {
    AUTO(arena) scratch = arena_new();
    double id = procfs_number(procfs_read(scratch, "%s/events/%s/id", folder, name), 0);
    return id > 0 && id < 0x1p63 ? (uint64_t)id : 0;
}

/* A mount that is attached nowhere: no other process sees it, and it ends with its descriptor. */
static int mount_unseen(void) {
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    bool made = syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0;
    int mount = made ? (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY) : -1;
    close(context);
    return mount;
}

uint64_t tracepoint_id(const char *name) {
    uint64_t id = read_id("/sys/kernel/tracing", name);
    int mount = id ? -1 : mount_unseen();
    if (mount < 0)
        return id;
    AUTO_FREE char *folder = xasprintf("/proc/self/fd/%d", mount);
    id = read_id(folder, name);
    close(mount);
    return id;
}
