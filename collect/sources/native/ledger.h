/* The sampled allocations that processes have not yet released, and the totals by stack that make a heap profile. */
#pragma once

#include "sources/native/native.h"

struct ledger;

/* `period` is the mean number of bytes from one sample to the next. */
struct ledger *ledger_new(struct target *target, int64_t period);
void ledger_free(struct ledger *ledger);

struct ledger_allocation {
    pid_t pid;
    uint64_t address, size;
    double chance;      /* that it had of being sampled */
    struct stack stack; /* the sampler and `new`, at the leaf, are left out here */
    bool cut;
};

/* It replaces whatever was there. */
void ledger_add(struct ledger *ledger, struct ledger_allocation allocation);

/* The whole block that starts there. */
void ledger_release(struct ledger *ledger, pid_t pid, uint64_t address);

/* Any range, which may be part of a mapping or cover several. False if nothing was there. */
bool ledger_release_range(struct ledger *ledger, pid_t pid, uint64_t address, uint64_t size);

/* All that the process held is gone, as after exec. */
void ledger_release_process(struct ledger *ledger, pid_t pid);

/* Does that for every process that has ended. */
void ledger_release_ended(struct ledger *ledger);

/* Stores how things stand as `name` in the snapshot's folder. */
void ledger_store(struct ledger *ledger, size_t snapshot, const char *name);

uint64_t ledger_whole_pages(uint64_t size);

/* Whether it runs, and still has its memory. */
bool ledger_is_alive(pid_t pid);
