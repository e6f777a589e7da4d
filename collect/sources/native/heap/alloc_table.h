/* Tracks the sampled allocations that are still live, and their totals by stack, which make a heap profile. An
 * allocation that was sampled with the probability p counts 1/p times (the Horvitz–Thompson estimator). */
#pragma once

#include "sources/native/native.h"

struct alloc_table;

/* `period` is the mean number of bytes from one sample to the next. */
struct alloc_table *alloc_table_new(struct target *target, int64_t period);
void alloc_table_free(struct alloc_table *table);

struct sampled_allocation {
    pid_t pid;
    uint64_t address, size;
    double probability; /* of being sampled */
    struct stack stack; /* alloc_table_add drops the sampler's frames and `new` from its leaf */
    bool truncated;
};

/* Adds an allocation, and releases any that it overlaps. */
void alloc_table_add(struct alloc_table *table, struct sampled_allocation allocation);

/* Releases the block that starts at the address. */
void alloc_table_release(struct alloc_table *table, pid_t pid, uint64_t address);

/* Releases any range, which may be part of a mapping or cover several. Returns false if nothing was there. */
bool alloc_table_release_range(struct alloc_table *table, pid_t pid, uint64_t address, uint64_t size);

/* Releases all of a process's blocks, as after exec. */
void alloc_table_release_process(struct alloc_table *table, pid_t pid);

/* Releases the blocks of every process that has exited. */
void alloc_table_release_ended(struct alloc_table *table);

/* Stores the current totals as the profile `name` in the snapshot's folder. */
void alloc_table_store(struct alloc_table *table, size_t snapshot, const char *name);

uint64_t alloc_table_round_to_pages(uint64_t size);

/* Whether the process exists and still has its memory. */
bool alloc_table_process_is_alive(pid_t pid);
