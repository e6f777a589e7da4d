/* Interposes the malloc family and mmap. The C library's other allocating functions call these. */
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
    if (!real_allocator_is_ready())
        return NULL;
    return alloc_sampler_on_alloc(real_allocator.malloc(size), size);
}

EXPORTED void free(void *block) {
    alloc_sampler_on_free(block);
    if (real_allocator_is_ready())
        real_allocator.free(block);
}

EXPORTED void *calloc(size_t count, size_t size) {
    if (!real_allocator_is_ready())
        return NULL;
    return alloc_sampler_on_alloc(real_allocator.calloc(count, size), count * size);
}

EXPORTED void *realloc(void *block, size_t size) {
    alloc_sampler_on_free(block);
    if (!real_allocator_is_ready())
        return NULL;
    return alloc_sampler_on_alloc(real_allocator.realloc(block, size), size);
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    if (!real_allocator_is_ready())
        return NULL;
    return alloc_sampler_on_alloc(real_allocator.aligned_alloc(alignment, size), size);
}

EXPORTED void *memalign(size_t alignment, size_t size) {
    if (!real_allocator_is_ready())
        return NULL;
    return alloc_sampler_on_alloc(real_allocator.memalign(alignment, size), size);
}

EXPORTED void *valloc(size_t size) {
    if (!real_allocator_is_ready())
        return NULL;
    return alloc_sampler_on_alloc(real_allocator.valloc(size), size);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    if (!real_allocator_is_ready())
        return ENOMEM;
    int errnum = real_allocator.posix_memalign(block, alignment, size);
    if (errnum == 0)
        alloc_sampler_on_alloc(*block, size);
    return errnum;
}

/* Memory that the allocator maps is counted later, as malloc hands it out. File mappings and PROT_NONE reservations
 * are not heap. */
EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    if (!real_allocator_is_ready())
        return MAP_FAILED;
    void *start = real_allocator.mmap(address, size, protection, flags, fd, offset);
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
    if (!real_allocator_is_ready())
        return -1;
    return real_allocator.munmap(start, size);
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...) {
    void *address = NULL;
    if (flags & MREMAP_FIXED) {
        va_list rest;
        va_start(rest, flags);
        address = va_arg(rest, void *);
        va_end(rest);
    }
    bool is_anonymous = alloc_sampler_on_munmap(old, old_size);
    void *start = MAP_FAILED;
    if (real_allocator_is_ready())
        start = real_allocator.mremap(old, old_size, size, flags, address);
    if (!is_anonymous)
        return start;
    if (start == MAP_FAILED) /* the old mapping is still there */
        alloc_sampler_on_mmap(old, old_size, __builtin_dwarf_cfa());
    else
        alloc_sampler_on_mmap(start, size, __builtin_dwarf_cfa());
    return start;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
