#include "sources/native/preload/real_allocator.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>

#include "sources/native/preload/alloc_sampler.h"

#pragma weak dladdr1 /* musl has none */

struct real_allocator real_allocator;

static uintptr_t allocator_start, allocator_size;

/* Starting a thread allocates, so the process has only one thread when this runs. */
bool real_allocator_find(void) {
    static volatile bool finding;
    if (finding)
        return false;
    finding = true;
#define FIND(name) real_allocator.name = (__typeof__(real_allocator.name))dlsym(RTLD_NEXT, #name)
    FIND(malloc);
    FIND(free);
    FIND(calloc);
    FIND(realloc);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(valloc);
    FIND(posix_memalign);
    FIND(mmap);
    FIND(mremap);
    FIND(munmap);
    real_allocator.found = true;
    return true;
}

bool real_allocator_contains(const void *code) {
    return (uintptr_t)code - allocator_start < allocator_size;
}

static int find_allocator(struct dl_phdr_info *object, size_t size, void *code) {
    (void)size;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && (uintptr_t)code - start < segment->p_memsz) {
            allocator_start = start;
            allocator_size = segment->p_memsz;
        }
    }
    return allocator_size != 0;
}

static bool program_has_own_malloc(void) {
    Dl_info ours;
    if (!dladdr1 || !dladdr(&real_allocator, &ours))
        return false;
    Dl_info first;
    const ElfW(Sym) *symbol = NULL;
    if (!dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT))
        return false;
    /* A program that only takes malloc's address has an undefined symbol of that name, with a value. */
    return first.dli_fbase != ours.dli_fbase && symbol && symbol->st_shndx != SHN_UNDEF;
}

static __attribute__((constructor)) void start(void) {
    int saved_errno = errno;
    if (real_allocator_is_ready()) {
        dl_iterate_phdr(find_allocator, (void *)real_allocator.malloc);
        alloc_sampler_start(program_has_own_malloc());
    }
    errno = saved_errno;
}
