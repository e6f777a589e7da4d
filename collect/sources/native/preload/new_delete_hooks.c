/* Stands in for C++'s new and delete. The C++ library's call malloc and free, where they are counted; but jemalloc and
 * tcmalloc bring their own, which don't. Every form takes up to three words, so one signature passes any of them on. */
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
    void *_Atomic next; /* NULL in a C program, whose C++ plug-ins keep their library to themselves */
};

static void *look_up(struct cxx_operator *form) {
    if (__builtin_expect(!form->looked_up, false)) {
        int number = errno;
        form->next = dlsym(RTLD_NEXT, form->name);
        if (!form->next)
            dlerror();
        form->looked_up = true;
        errno = number;
    }
    return form->next;
}

/* Only a C++ library can call the new-handler, and throw. */
static void *handle_out_of_memory(const struct cxx_operator *form, size_t size, size_t second, size_t third) {
    static const char *const libraries[] = {"libstdc++.so.6", "libc++.so.1"};
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        new_function *function = library ? (new_function *)dlsym(library, form->name) : NULL;
        if (function)
            return function(size, second, third);
    }
    if (!form->nothrow)
        abort();
    return NULL;
}

static void *allocate(struct cxx_operator *form, size_t size, size_t second, size_t third) {
    new_function *function = (new_function *)look_up(form);
    if (function && real_allocator_contains((void *)function))
        return alloc_sampler_on_alloc(function(size, second, third), size);
    if (function)
        return function(size, second, third);
    void *block = form->aligned ? aligned_alloc(second, (size + second - 1) / second * second) : malloc(size);
    return block ? block : handle_out_of_memory(form, size, second, third);
}

static void release(struct cxx_operator *form, void *block, size_t second, size_t third) {
    delete_function *function = (delete_function *)look_up(form);
    alloc_sampler_on_free(block);
    if (function)
        function(block, second, third);
    else
        free(block);
}

/* Each is looked up as the library loads, since dlsym takes a lock that a later caller may not be able to wait for. */
#define OPERATOR(symbol, ...) \
    static struct cxx_operator form##symbol = {.name = #symbol, __VA_ARGS__}; \
    static __attribute__((constructor)) void prepare##symbol(void) { \
        look_up(&form##symbol); \
    }

#define NEW(symbol, ...) \
    OPERATOR(symbol, __VA_ARGS__) \
    EXPORTED new_function symbol; \
    void *symbol(size_t size, size_t second, size_t third) { \
        return allocate(&form##symbol, size, second, third); \
    }

#define DELETE(symbol) \
    OPERATOR(symbol, ) \
    EXPORTED delete_function symbol; \
    void symbol(void *block, size_t second, size_t third) { \
        release(&form##symbol, block, second, third); \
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
