#include "store/disk_quota.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

enum {
    RESERVE_BYTES = 256 << 10,        /* for the final manifest, in case another process fills the disk */
    MARGIN_BYTES = 16 << 20,          /* left free for others; on a small disk, a tenth of it */
    CHECK_INTERVAL_BYTES = 256 << 10, /* between two checks of the free space */
};

struct error *disk_quota_open(struct disk_quota *quota, const char *folder) {
    AUTO_FREE char *path = xasprintf("%s/reserve", folder);
    *quota = (struct disk_quota){.reserve_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    int errnum = errno;
    if (quota->reserve_fd >= 0)
        errnum = posix_fallocate(quota->reserve_fd, 0, RESERVE_BYTES);
    unlink(path);
    struct error *err = NULL;
    if (errnum)
        err = error_from_errno(errnum, "it can't be written");
    else
        err = disk_quota_claim(quota, 1);
    if (err)
        disk_quota_release(quota);
    return err;
}

/* A disk that does not report its size is not limited. */
static struct error *check_free_space(struct disk_quota *quota, uint64_t size) {
    struct statvfs disk;
    if (fstatvfs(quota->reserve_fd, &disk) != 0 || disk.f_blocks == 0)
        return NULL;
    uint64_t available = disk.f_bavail * disk.f_frsize;
    uint64_t needed = quota->claimed + MIN(MARGIN_BYTES, disk.f_blocks * disk.f_frsize / 10);
    uint64_t spare = 0;
    if (available > needed)
        spare = (available - needed) / 2;
    if (spare < size)
        return error_new("the disk is nearly full, with %s left; put --output on another",
                         units_size((double)available).text);
    quota->allowance = MIN(spare, size + CHECK_INTERVAL_BYTES);
    return NULL;
}

struct error *disk_quota_claim(struct disk_quota *quota, uint64_t size) {
    bool is_enforced = quota->reserve_fd >= 0;
    if (is_enforced && quota->max_bytes && quota->claimed + size > quota->max_bytes) {
        quota->exceeded = true;
        return error_new("there is no room for it within --max-disk; raise that, or move bundles away");
    }
    if (is_enforced && size > quota->allowance) {
        struct error *err = check_free_space(quota, size);
        if (err)
            return err;
    }
    quota->allowance -= MIN(size, quota->allowance);
    quota->claimed += size;
    return NULL;
}

void disk_quota_refund(struct disk_quota *quota, uint64_t size) {
    quota->claimed -= MIN(size, quota->claimed);
}

void disk_quota_release(struct disk_quota *quota) {
    if (quota->reserve_fd >= 0)
        close(quota->reserve_fd);
    quota->reserve_fd = -1;
}
