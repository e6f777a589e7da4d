/* The preload folder is a shared library of its own, which the collector puts in a command's LD_PRELOAD to sample
 * its allocations. malloc_hooks.c and new_delete_hooks.c interpose the allocator's functions, and forward each call
 * to real_allocator. This file picks the samples, and sends them and their frees through channel.h. attach connects
 * to the channel at startup, stack_copy saves a sample's stack, and address_set remembers which blocks were sampled.
 *
 * Sampling is a Poisson process over the allocated bytes, as in tcmalloc: each thread counts down an exponentially
 * distributed number of bytes, and samples the allocation that reaches zero. So a block is sampled with the
 * probability 1 - exp(-size / CHANNEL_PERIOD).
 *
 * The library runs inside the user's program. It allocates nothing, takes no lock, preserves errno, and makes no
 * system call after startup. Its state is global, because the interposed functions have no context argument. */
#pragma once

#include <stddef.h>

#include "sources/native/preload/address_set.h"

extern _Thread_local size_t alloc_sampler_countdown; /* bytes until this thread's next sample */
extern struct address_set alloc_sampler_blocks;

/* Connects to the collector. Nothing is sampled before this, or without a collector. */
void alloc_sampler_start(bool own_malloc);

/* The slow paths of the two functions below. `program_frame` is the canonical frame address of the function that the
 * program called. */
void alloc_sampler_sample_block(void *block, size_t size, const void *program_frame);
void alloc_sampler_release_block(void *block);

/* Call it after each allocation. Returns `block`, which may be NULL. */
static inline __attribute__((always_inline)) void *alloc_sampler_on_alloc(void *block, size_t size) {
    if (__builtin_expect(size < alloc_sampler_countdown, true))
        alloc_sampler_countdown -= size;
    else
        alloc_sampler_sample_block(block, size, __builtin_dwarf_cfa());
    return block;
}

/* Call it before the block is freed, because another thread may get the same address right afterwards. */
static inline void alloc_sampler_on_free(void *block) {
    if (__builtin_expect(address_set_candidates(&alloc_sampler_blocks, block), 0))
        alloc_sampler_release_block(block);
}

/* Call it after anonymous memory was mapped. */
void alloc_sampler_on_mmap(void *start, size_t size, const void *program_frame);

/* Call it for any range that is unmapped. Returns whether an anonymous mapping started there. */
bool alloc_sampler_on_munmap(void *start, size_t size);
