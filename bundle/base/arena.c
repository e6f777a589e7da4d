#include "base/arena.h"

#include <stdalign.h>

/* Each block is twice the size of the one before, up to the maximum. */
enum { ALIGNMENT = 8, FIRST_BLOCK_SIZE = 4 << 10, MAX_BLOCK_SIZE = 1 << 20 };

struct arena_block {
    struct arena_block *next;
    alignas(ALIGNMENT) char data[];
};

struct arena_destructor {
    struct arena_destructor *next;
    void (*destroy)(void *);
    void *object;
};

struct arena {
    struct arena_block *blocks;           /* newest first */
    struct arena_destructor *destructors; /* newest first */
    char *free_space;                     /* in the current block */
    size_t free_size;
    size_t next_block_size;
};

struct arena *arena_new(void) {
    struct arena *arena = xcalloc(1, sizeof *arena);
    arena->next_block_size = FIRST_BLOCK_SIZE;
    return arena;
}

void arena_free(struct arena *arena) {
    if (!arena)
        return;
    for (struct arena_destructor *destructor = arena->destructors; destructor; destructor = destructor->next)
        destructor->destroy(destructor->object);
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    free(arena);
}

static char *add_block(struct arena *arena, size_t size) {
    struct arena_block *block = xcalloc(1, sizeof *block + size);
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        return alloc_check(NULL);
#ifdef CPROF_ARENA_APART /* one block for each allocation, so that AddressSanitizer sees where it ends */
    return add_block(arena, total);
#endif
    total = (MAX(total, 1) + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (total > arena->free_size) {
        /* A large object gets its own block, and the current one stays in use. */
        if (total > arena->next_block_size / 4)
            return add_block(arena, total);
        arena->free_space = add_block(arena, arena->next_block_size);
        arena->free_size = arena->next_block_size;
        arena->next_block_size = MIN(arena->next_block_size * 2, MAX_BLOCK_SIZE);
    }
    char *memory = arena->free_space;
    arena->free_space += total;
    arena->free_size -= total;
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
    struct arena_destructor *destructor = arena_one(arena, struct arena_destructor);
    *destructor = (struct arena_destructor){arena->destructors, destroy, object};
    arena->destructors = destructor;
}
