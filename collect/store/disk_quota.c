#include "store/disk_quota.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/units.h"

enum {
    RESERVE_BYTES = 256 << 10, /* for the final manifest, where someone else has filled the disk */
    MARGIN_BYTES = 16 << 20,   /* left to others, or a tenth of a disk that is small */
    STRIDE_BYTES = 256 << 10,
};

struct error *disk_quota_open(struct disk_quota *room, const char *folder) {
    AUTO_FREE char *path = xasprintf("%s/reserve", folder);
    *room = (struct disk_quota){.reserve_fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)};
    int failure = room->reserve_fd < 0 ? errno : posix_fallocate(room->reserve_fd, 0, RESERVE_BYTES);
    unlink(path);
    struct error *err = failure ? error_from_errno(failure, "it can't be written") : disk_quota_claim(room, 1);
    if (err)
        disk_quota_release(room);
    return err;
}

struct error *disk_quota_claim(struct disk_quota *room, uint64_t size) {
    if (room->max_bytes && room->reserve_fd >= 0 && room->claimed + size > room->max_bytes) {
        room->exceeded = true;
        return error_new("there is no room for it within --max-disk; raise that, or move bundles away");
    }
    struct statvfs disk;
    if (size > room->allowance && room->reserve_fd >= 0 && fstatvfs(room->reserve_fd, &disk) == 0 &&
        disk.f_blocks > 0) {
        uint64_t available = disk.f_bavail * disk.f_frsize;
        uint64_t needed = room->claimed + MIN(MARGIN_BYTES, disk.f_blocks * disk.f_frsize / 10);
        /* Each byte takes room twice: here, and in the archive. */
        uint64_t spare = available > needed ? (available - needed) / 2 : 0;
        if (spare < size)
            return error_new("the disk is nearly full, with %s left; put --output on another",
                             units_size((double)available).text);
        room->allowance = MIN(spare, size + STRIDE_BYTES);
    }
    room->allowance -= MIN(size, room->allowance);
    room->claimed += size;
    return NULL;
}

void disk_quota_refund(struct disk_quota *room, uint64_t size) {
    room->claimed -= MIN(size, room->claimed);
}

void disk_quota_release(struct disk_quota *room) {
    if (room->reserve_fd >= 0)
        close(room->reserve_fd);
    room->reserve_fd = -1;
}
