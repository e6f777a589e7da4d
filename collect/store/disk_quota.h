/* Keeps the spool from filling a disk that the service may need too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct disk_quota {
    int reserve_fd;     /* a nameless file that holds some blocks back; -1 once it is released */
    uint64_t claimed;   /* the size of all that is spooled */
    uint64_t max_bytes; /* that may be claimed; 0: what the disk allows */
    bool exceeded;      /* a claim was refused for that */
    uint64_t allowance; /* what may be written before the disk is looked at again */
};

/* Fails if the disk under `folder` is full already. */
struct error *disk_quota_open(struct disk_quota *room, const char *folder) MUST_USE;

/* Fails if after `size` more bytes there would be no room to pack all that was claimed. */
struct error *disk_quota_claim(struct disk_quota *room, uint64_t size) MUST_USE;
void disk_quota_refund(struct disk_quota *room, uint64_t size);

/* Frees the reserve, and grants every later claim. */
void disk_quota_release(struct disk_quota *room);
