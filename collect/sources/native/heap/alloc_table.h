/* The sampled allocations that processes have not yet released, and the totals by stack that make a heap profile. */
#pragma once

#include "sources/native/native.h"

struct alloc_table;

/* `period` is the mean number of bytes from one sample to the next. */
struct alloc_table *alloc_table_new(struct target *target, int64_t period);
void alloc_table_free(struct alloc_table *ledger);

struct sampled_allocation {
    pid_t pid;
    uint64_t address, size;
    double probability; /* that it had of being sampled */
    struct stack stack; /* the sampler and `new`, at the leaf, are left out here */
    bool truncated;
};

/* It replaces whatever was there. */
void alloc_table_add(struct alloc_table *ledger, struct sampled_allocation allocation);

/* The whole block that starts there. */
void alloc_table_release(struct alloc_table *ledger, pid_t pid, uint64_t address);

/* Any range, which may be part of a mapping or cover several. False if nothing was there. */
bool alloc_table_release_range(struct alloc_table *ledger, pid_t pid, uint64_t address, uint64_t size);

/* All that the process held is gone, as after exec. */
void alloc_table_release_process(struct alloc_table *ledger, pid_t pid);

/* Does that for every process that has ended. */
void alloc_table_release_ended(struct alloc_table *ledger);

/* Stores how things stand as `name` in the snapshot's folder. */
void alloc_table_store(struct alloc_table *ledger, size_t snapshot, const char *name);

uint64_t alloc_table_round_to_pages(uint64_t size);

/* Whether it runs, and still has its memory. */
bool alloc_table_process_is_alive(pid_t pid);
