/* A bump allocator, for many small objects that are freed together. Its memory is zeroed and never moves. */
#pragma once

#include "base/alloc.h"
#include "base/bytes.h"

struct arena;

struct arena *arena_new(void);
void arena_free(struct arena *arena);
DEFINE_AUTO(arena, arena_free)

void *arena_alloc(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
#define arena_array(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))
#define arena_one(arena, type) arena_array(arena, type, 1)

/* Copies text or binary data. The copy is aligned for any scalar and followed by a NUL. */
char *arena_copy(struct arena *arena, struct bytes bytes) __attribute__((returns_nonnull));

/* Copies a vec's items. */
#define arena_copy_vec(arena, vec) \
    ((__typeof__((vec)->items))arena_copy((arena), \
                                          (struct bytes){(char *)(vec)->items, (vec)->count * sizeof *(vec)->items}))

char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) __attribute__((returns_nonnull));

/* Ties an object that was allocated elsewhere to the arena. arena_free calls these destructors in reverse order. */
void arena_defer(struct arena *arena, void (*destroy)(void *), void *object);
