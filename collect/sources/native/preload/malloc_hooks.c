/* Stands in for the malloc family and for mmap. The C library's other allocating functions call these. */
#undef _FILE_OFFSET_BITS /* or the header would rename mmap */

#include <errno.h>
#include <malloc.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sources/native/preload/alloc_sampler.h"
#include "sources/native/preload/real_allocator.h"

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the C library's names are reserved ones */

EXPORTED void *malloc(size_t size) {
    return real_allocator_is_ready() ? alloc_sampler_on_alloc(real_allocator.malloc(size), size) : NULL;
}

EXPORTED void free(void *block) {
    alloc_sampler_on_free(block);
    if (real_allocator_is_ready())
        real_allocator.free(block);
}

EXPORTED void *calloc(size_t count, size_t size) {
    return real_allocator_is_ready() ? alloc_sampler_on_alloc(real_allocator.calloc(count, size), count * size) : NULL;
}

EXPORTED void *realloc(void *block, size_t size) {
    alloc_sampler_on_free(block);
    return real_allocator_is_ready() ? alloc_sampler_on_alloc(real_allocator.realloc(block, size), size) : NULL;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return real_allocator_is_ready() ? alloc_sampler_on_alloc(real_allocator.aligned_alloc(alignment, size), size)
                                     : NULL;
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    return real_allocator_is_ready() ? alloc_sampler_on_alloc(real_allocator.memalign(alignment, size), size) : NULL;
}

EXPORTED void *valloc(size_t size) {
    return real_allocator_is_ready() ? alloc_sampler_on_alloc(real_allocator.valloc(size), size) : NULL;
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    int number = real_allocator_is_ready() ? real_allocator.posix_memalign(block, alignment, size) : ENOMEM;
    if (number == 0)
        alloc_sampler_on_alloc(*block, size);
    return number;
}

/* What the allocator maps is counted as it is handed out. A file, or a mere reservation, is not heap. */
EXPORTED void *mmap(void *wanted, size_t size, int protection, int flags, int descriptor, off_t offset) {
    void *start = real_allocator_is_ready() ? real_allocator.mmap(wanted, size, protection, flags, descriptor, offset)
                                            : MAP_FAILED;
    if (start == MAP_FAILED || real_allocator_contains(__builtin_return_address(0)))
        return start;
    if (flags & MAP_FIXED)
        alloc_sampler_on_munmap(start, size);
    if (flags & MAP_ANONYMOUS && protection != PROT_NONE)
        alloc_sampler_on_mmap(start, size, __builtin_dwarf_cfa());
    return start;
}

EXPORTED void *mmap64(void *, size_t, int, int, int, off64_t) __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t size) {
    alloc_sampler_on_munmap(start, size);
    return real_allocator_is_ready() ? real_allocator.munmap(start, size) : -1;
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    bool anonymous = alloc_sampler_on_munmap(old, old_size);
    void *start = real_allocator_is_ready() ? real_allocator.mremap(old, old_size, size, flags, wanted) : MAP_FAILED;
    if (anonymous)
        alloc_sampler_on_mmap(start == MAP_FAILED ? old : start, start == MAP_FAILED ? old_size : size,
                              __builtin_dwarf_cfa());
    return start;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
