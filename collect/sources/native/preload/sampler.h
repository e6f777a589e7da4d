/* Chooses allocations at random, by the byte, and tells the collector of them and of their release. This folder is a
 * library of its own, which runs inside the user's command: it allocates nothing, takes no lock, keeps errno, and
 * makes no system call once it has started.
 * Its state is global because the functions that it stands in for have no other place for it. */
#pragma once

#include <stddef.h>

#include "sources/native/preload/watched.h"

extern _Thread_local size_t sampler_countdown; /* bytes until this thread's next sample */
extern struct watched sampler_blocks;

/* Finds the collector. Until then, and without one, nothing is sampled. */
void sampler_start(bool own_malloc);

/* `program_frame` is the canonical frame address of the function that the program called. */
void sampler_sample_block(void *block, size_t size, const void *program_frame);
void sampler_release_block(void *block);

/* Returns `block`, which may be NULL. */
static inline __attribute__((always_inline)) void *sampler_allocated(void *block, size_t size) {
    if (__builtin_expect(size < sampler_countdown, true))
        sampler_countdown -= size;
    else
        sampler_sample_block(block, size, __builtin_dwarf_cfa());
    return block;
}

/* Comes before the memory is given up, since another thread may have it right after. */
static inline void sampler_freeing(void *block) {
    if (__builtin_expect(watched_candidates(&sampler_blocks, block), 0))
        sampler_release_block(block);
}

/* For anonymous memory. */
void sampler_mapped(void *start, size_t size, const void *program_frame);

/* For any range. True if an anonymous mapping started there. */
bool sampler_unmapping(void *start, size_t size);
