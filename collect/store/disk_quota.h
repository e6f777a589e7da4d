/* Keeps the spool from filling a disk that the service may need too. Every spooled byte is counted twice, because the
 * archive is written beside the spool before that is removed. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct disk_quota {
    int reserve_fd;     /* an unlinked file that holds space for the final manifest; -1 once it is released */
    uint64_t claimed;   /* the size of everything in the spool */
    uint64_t max_bytes; /* the limit on `claimed`; 0: only the disk's free space counts */
    bool exceeded;      /* a claim was refused because of `max_bytes` */
    uint64_t allowance; /* how much more may be claimed before the free space is checked again */
};

/* Fails if the disk that holds `folder` is full already. */
struct error *disk_quota_open(struct disk_quota *quota, const char *folder) MUST_USE;

/* Fails if, after `size` more bytes, there would be no room to pack the spool. */
struct error *disk_quota_claim(struct disk_quota *quota, uint64_t size) MUST_USE;
void disk_quota_refund(struct disk_quota *quota, uint64_t size);

/* Frees the reserved space. Every later claim succeeds. */
void disk_quota_release(struct disk_quota *quota);
