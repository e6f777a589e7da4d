#include "base/arena.h"

#include <stdalign.h>

enum { ALIGNMENT = 8, FIRST_BLOCK = 4 << 10, LARGEST_BLOCK = 1 << 20 };

struct arena_block {
    struct arena_block *older;
    alignas(ALIGNMENT) char data[];
};

struct arena_destructor {
    struct arena_destructor *older;
    void (*destroy)(void *);
    void *object;
};

struct arena {
    struct arena_block *blocks;
    struct arena_destructor *deferred;
    char *unused;
    size_t room;
    size_t block_size;
};

struct arena *arena_new(void) {
    struct arena *arena = xcalloc(1, sizeof *arena);
    arena->block_size = FIRST_BLOCK;
    return arena;
}

void arena_free(struct arena *arena) {
    if (!arena)
        return;
    for (struct arena_destructor *deferred = arena->deferred; deferred; deferred = deferred->older)
        deferred->destroy(deferred->object);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->older;
        free(block);
    }
    free(arena);
}

static char *add_block(struct arena *arena, size_t size) {
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    block->older = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        return alloc_check(NULL);
#ifdef CPROF_ARENA_APART /* so that AddressSanitizer sees where each allocation ends */
    return add_block(arena, total);
#endif
    total = (MAX(total, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (total > arena->room) {
        if (total > arena->block_size / 4)
            return add_block(arena, total);
        arena->unused = add_block(arena, arena->block_size);
        arena->room = arena->block_size;
        arena->block_size = MIN(arena->block_size * 2, LARGEST_BLOCK);
    }
    char *memory = arena->unused;
    arena->unused += total;
    arena->room -= total;
    return memory;
}

char *arena_copy(struct arena *arena, struct bytes bytes) {
    char *copy = arena_alloc(arena, bytes.length + 1, 1);
    if (bytes.length)
        memcpy(copy, bytes.data, bytes.length);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...) {
    AUTO_FREE char *text = FORMAT_VARARGS(format);
    return arena_copy(arena, bytes_of(text));
}

void arena_defer(struct arena *arena, void (*destroy)(void *), void *object) {
    struct arena_destructor *deferred = arena_one(arena, struct arena_destructor);
    *deferred = (struct arena_destructor){arena->deferred, destroy, object};
    arena->deferred = deferred;
}
