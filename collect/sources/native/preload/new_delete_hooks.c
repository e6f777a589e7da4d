/* Interposes C++'s new and delete. The C++ library's versions call malloc and free, and are counted there, but those
 * of jemalloc and tcmalloc do not. Every overload takes at most three words, so one signature can forward any of
 * them. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>

#include "sources/native/preload/alloc_sampler.h"
#include "sources/native/preload/real_allocator.h"

typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *block, size_t second, size_t third);

struct cxx_operator {
    const char *name;
    bool aligned, nothrow;
    atomic_bool looked_up;
    void *_Atomic next; /* NULL in a C program, where only its plug-ins can see the C++ library */
};

static void *look_up(struct cxx_operator *op) {
    if (__builtin_expect(!op->looked_up, false)) {
        int saved_errno = errno;
        op->next = dlsym(RTLD_NEXT, op->name);
        if (!op->next)
            dlerror();
        op->looked_up = true;
        errno = saved_errno;
    }
    return op->next;
}

/* Only the C++ library can call the new-handler and throw bad_alloc, so the call is repeated there. */
static void *handle_out_of_memory(const struct cxx_operator *op, size_t size, size_t second, size_t third) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (!library)
            continue;
        new_function *function = (new_function *)dlsym(library, op->name);
        if (function)
            return function(size, second, third);
    }
    if (!op->nothrow)
        abort();
    return NULL;
}

static void *allocate(struct cxx_operator *op, size_t size, size_t second, size_t third) {
    new_function *function = (new_function *)look_up(op);
    if (function && real_allocator_contains((void *)function))
        return alloc_sampler_on_alloc(function(size, second, third), size);
    if (function)
        return function(size, second, third);
    void *block = op->aligned ? aligned_alloc(second, (size + second - 1) / second * second) : malloc(size);
    if (block)
        return block;
    return handle_out_of_memory(op, size, second, third);
}

static void release(struct cxx_operator *op, void *block, size_t second, size_t third) {
    delete_function *function = (delete_function *)look_up(op);
    alloc_sampler_on_free(block);
    if (function)
        function(block, second, third);
    else
        free(block);
}

/* Each operator is looked up while the library loads, because dlsym takes a lock on which a later caller could
 * deadlock. */
#define OPERATOR(symbol, ...) \
    static struct cxx_operator op##symbol = {.name = #symbol, __VA_ARGS__}; \
    static __attribute__((constructor)) void prepare##symbol(void) { \
        look_up(&op##symbol); \
    }

#define NEW(symbol, ...) \
    OPERATOR(symbol, __VA_ARGS__) \
    EXPORTED new_function symbol; \
    void *symbol(size_t size, size_t second, size_t third) { \
        return allocate(&op##symbol, size, second, third); \
    }

#define DELETE(symbol) \
    OPERATOR(symbol, ) \
    EXPORTED delete_function symbol; \
    void symbol(void *block, size_t second, size_t third) { \
        release(&op##symbol, block, second, third); \
    }

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the names are the C++ ABI's */
NEW(_Znwm, )
NEW(_Znam, )
NEW(_ZnwmRKSt9nothrow_t, .nothrow = true)
NEW(_ZnamRKSt9nothrow_t, .nothrow = true)
NEW(_ZnwmSt11align_val_t, .aligned = true)
NEW(_ZnamSt11align_val_t, .aligned = true)
NEW(_ZnwmSt11align_val_tRKSt9nothrow_t, .aligned = true, .nothrow = true)
NEW(_ZnamSt11align_val_tRKSt9nothrow_t, .aligned = true, .nothrow = true)
DELETE(_ZdlPv)
DELETE(_ZdaPv)
DELETE(_ZdlPvm)
DELETE(_ZdaPvm)
DELETE(_ZdlPvRKSt9nothrow_t)
DELETE(_ZdaPvRKSt9nothrow_t)
DELETE(_ZdlPvSt11align_val_t)
DELETE(_ZdaPvSt11align_val_t)
DELETE(_ZdlPvmSt11align_val_t)
DELETE(_ZdaPvmSt11align_val_t)
DELETE(_ZdlPvSt11align_val_tRKSt9nothrow_t)
DELETE(_ZdaPvSt11align_val_tRKSt9nothrow_t)
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
