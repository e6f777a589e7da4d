/* Stands in for the malloc family and for mmap. The C library's other allocating functions call these. */
#undef _FILE_OFFSET_BITS /* or the header would rename mmap */

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sources/native/preload/next.h"
#include "sources/native/preload/sampler.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones */

EXPORTED void *malloc(size_t size) {
    return next_is_ready() ? sampler_allocated(next.malloc(size), size) : NULL;
}

EXPORTED void free(void *block) {
    sampler_freeing(block);
    if (next_is_ready())
        next.free(block);
}

EXPORTED void *calloc(size_t count, size_t size) {
    return next_is_ready() ? sampler_allocated(next.calloc(count, size), count * size) : NULL;
}

EXPORTED void *realloc(void *block, size_t size) {
    sampler_freeing(block);
    return next_is_ready() ? sampler_allocated(next.realloc(block, size), size) : NULL;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return next_is_ready() ? sampler_allocated(next.aligned_alloc(alignment, size), size) : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    return next_is_ready() ? sampler_allocated(next.memalign(alignment, size), size) : NULL;
}

EXPORTED void *valloc(size_t size) {
    return next_is_ready() ? sampler_allocated(next.valloc(size), size) : NULL;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    int number = next_is_ready() ? next.posix_memalign(block, alignment, size) : ENOMEM;
    if (number == 0)
        sampler_allocated(*block, size);
    return number;
}

/* What the allocator maps is counted as it is handed out. A file, or a mere reservation, is not heap. */
EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int descriptor, off_t offset) {
    void *start = next_is_ready() ? next.mmap(wanted, size, protection, flags, descriptor, offset) : MAP_FAILED;
    if (start == MAP_FAILED || next_is_allocator(__builtin_return_address(0)))
        return start;
    if (flags & MAP_FIXED)
        sampler_unmapping(start, size);
    if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
        sampler_mapped(start, size, __builtin_dwarf_cfa());
    return start;
}

EXPORTED void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t size) {
    sampler_unmapping(start, size);
    return next_is_ready() ? next.munmap(start, size) : -1;
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    bool anonymous = sampler_unmapping(old, old_size);
    void *start = next_is_ready() ? next.mremap(old, old_size, size, flags, wanted) : MAP_FAILED;
    if (anonymous)
        sampler_mapped(start == MAP_FAILED ? old : start, start == MAP_FAILED ? old_size : size, __builtin_dwarf_cfa());
    return start;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
