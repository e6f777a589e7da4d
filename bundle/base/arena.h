/* Many small allocations with one lifetime. What an arena hands out is zeroed and never moves. */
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

/* A copy of any bytes, aligned for any scalar and followed by a NUL. */
char *arena_copy(struct arena *arena, struct bytes bytes) __attribute__((returns_nonnull));

/* A copy of a vec's items. */
#define arena_copy_vec(arena, vec) \
    ((__typeof__((vec)->items))arena_copy((arena), \
                                          (struct bytes){(char *)(vec)->items, (vec)->count * sizeof *(vec)->items}))

char *arena_printf(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3) __attribute__((returns_nonnull));

/* Calls `destroy(object)` when the arena is freed, latest first: for what libraries allocate. */
void arena_defer(struct arena *arena, void (*destroy)(void *), void *object);
