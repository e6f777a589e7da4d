#include "sources/native/perf/tracepoint.h"

#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "system/procfs.h"

static uint64_t read_id(const char *tracefs, const char *name) {
    AUTO(arena) scratch = arena_new();
    double id = procfs_number(procfs_read(scratch, "%s/events/%s/id", tracefs, name), 0);
    if (id > 0 && id < 0x1p63)
        return (uint64_t)id;
    return 0;
}

/* Mounts tracefs without attaching it anywhere, so that no other process sees it, and it ends with its fd. */
static int mount_detached(void) {
    int context = (int)syscall(SYS_fsopen, "tracefs", FSOPEN_CLOEXEC);
    if (context < 0)
        return -1;
    int mount = -1;
    if (syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        mount = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
    close(context);
    return mount;
}

uint64_t tracepoint_id(const char *name) {
    uint64_t id = read_id("/sys/kernel/tracing", name);
    if (id)
        return id;
    int mount = mount_detached();
    if (mount < 0)
        return 0;
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", mount);
    id = read_id(path, name);
    close(mount);
    return id;
}
