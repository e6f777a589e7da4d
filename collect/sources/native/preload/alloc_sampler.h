/* Chooses allocations at random, by the byte, and tells the collector of them and of their release. This folder is a
 * library of its own, which runs inside the user's command: it allocates nothing, takes no lock, keeps errno, and
 * makes no system call once it has started.
 * Its state is global because the functions that it stands in for have no other place for it. */
#pragma once

#include <stddef.h>

#include "sources/native/preload/address_set.h"

extern _Thread_local size_t alloc_sampler_countdown; /* bytes until this thread's next sample */
extern struct address_set alloc_sampler_blocks;

/* Finds the collector. Until then, and without one, nothing is sampled. */
void alloc_sampler_start(bool own_malloc);

/* `program_frame` is the canonical frame address of the function that the program called. */
void alloc_sampler_sample_block(void *block, size_t size, const void *program_frame);
void alloc_sampler_release_block(void *block);

/* Returns `block`, which may be NULL. */
static inline __attribute__((always_inline)) void *alloc_sampler_on_alloc(void *block, size_t size) {
    if (__builtin_expect(size < alloc_sampler_countdown, true))
        alloc_sampler_countdown -= size;
    else
        alloc_sampler_sample_block(block, size, __builtin_dwarf_cfa());
    return block;
}

/* Comes before the memory is given up, since another thread may have it right after. */
static inline void alloc_sampler_on_free(void *block) {
    if (__builtin_expect(address_set_candidates(&alloc_sampler_blocks, block), 0))
        alloc_sampler_release_block(block);
}

/* For anonymous memory. */
void alloc_sampler_on_mmap(void *start, size_t size, const void *program_frame);

/* For any range. True if an anonymous mapping started there. */
bool alloc_sampler_on_munmap(void *start, size_t size);
