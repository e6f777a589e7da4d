#include "sources/native/file_syscall.h"

#include <limits.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct file_syscall calls[] = {
    {SYS_read, "read", false},           {SYS_readv, "read", false},    {SYS_pread64, "read", true},
    {SYS_preadv, "read", true},          {SYS_preadv2, "read", false},  {SYS_write, "write", false},
    {SYS_writev, "write", false},        {SYS_pwrite64, "write", true}, {SYS_pwritev, "write", true},
    {SYS_pwritev2, "write", false},      {SYS_fsync, "sync", true},     {SYS_fdatasync, "sync", true},
    {SYS_sync_file_range, "sync", true},
};

const struct file_syscall *file_syscall_find(long number) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (calls[i].number == number)
            return &calls[i];
    return NULL;
}

void file_syscall_filter(struct buffer *out) {
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        buffer_printf(out, "%sid == %ld", i ? " || " : "", calls[i].number);
}

/* It judges by the path alone, because a stat on a hung file system would hang the collector. */
static bool is_on_disk(struct bytes path) {
    static const char *const disks[] = {"/dev/sd", "/dev/vd", "/dev/xvd", "/dev/nvme", "/dev/dm-", "/dev/md"};
    static const char *const others[] = {"/dev/", "/proc/", "/sys/", "/run/", "/memfd:"};
    for (size_t i = 0; i < COUNT_OF(disks); i++)
        if (bytes_starts_with(path, disks[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (bytes_starts_with(path, others[i]))
            return false;
    return bytes_starts_with(path, "/");
}

enum fd_location file_syscall_label(struct pool *pool, pid_t tid, uint64_t fd, struct label *label) {
    AUTO_FREE char *link = xasprintf("/proc/%d/fd/%d", (int)tid, (int)fd);
    char text[PATH_MAX];
    ssize_t length = readlink(link, text, sizeof text);
    if (length <= 0)
        return FD_CLOSED;
    struct bytes path = {text, (size_t)length};
    if (!is_on_disk(path))
        return FD_NOT_ON_DISK;
    *label = (struct label){.key = pool_add_string(pool, bytes_of(LABEL_FILE)), .text = pool_add_string(pool, path)};
    return FD_ON_DISK;
}
