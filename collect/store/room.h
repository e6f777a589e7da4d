/* Keeps the spool from filling a disk that the service may need too. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

struct room {
    int reserve;        /* a nameless file that holds some blocks back; -1 once it is released */
    uint64_t claimed;   /* the size of all that is spooled */
    uint64_t most;      /* that may be claimed; 0: what the disk allows */
    bool exceeded;      /* a claim was refused for that */
    uint64_t allowance; /* what may be written before the disk is looked at again */
};

/* Fails if the disk under `folder` is full already. */
struct error *room_open(struct room *room, const char *folder) MUST_USE;

/* Fails if after `size` more bytes there would be no room to pack all that was claimed. */
struct error *room_claim(struct room *room, uint64_t size) MUST_USE;
void room_give_back(struct room *room, uint64_t size);

/* Frees the reserve, and grants every later claim. */
void room_release(struct room *room);
