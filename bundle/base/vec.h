/* Growable arrays of any type. A zeroed one is empty, and its items move when it grows.
 *
 *     AUTO_VEC(struct edge) edges = {0};
 *     vec_push(&edges, (struct edge){from, to});
 *     vec_each(edge, &edges) draw(edge);
 *
 * The macros evaluate `vec` more than once. */
#pragma once

#include "base/alloc.h"

#define VEC(type) \
    struct { \
        __typeof__(type) *items; \
        size_t count, capacity; \
    }
#define AUTO_VEC(type) AUTO_FREE VEC(type)

/* Reallocates `items` if necessary so that `wanted` of them fit, and returns the array. */
void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size) __attribute__((returns_nonnull));

/* Like vec_grow, and also raises `count` to at least `wanted`. The new items are zeroed. */
void *vec_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size);

#define vec_item_size(vec) sizeof(__typeof__(*(vec)->items))

#define vec_push(vec, ...) \
    do { \
        __typeof__(*(vec)->items) pushed_ = __VA_ARGS__; \
        if (!(vec)->items || (vec)->count == (vec)->capacity) \
            (vec)->items = vec_grow((vec)->items, &(vec)->capacity, (vec)->count + 1, vec_item_size(vec)); \
        (vec)->items[(vec)->count++] = pushed_; \
    } while (0)

/* Makes room for `wanted` items in all. In a new vec, it leaves no spare room beyond the usual minimum. */
#define vec_reserve(vec, wanted) ((vec)->items = vec_grow((vec)->items, &(vec)->capacity, (wanted), vec_item_size(vec)))

/* Appends zeroed items until there are at least `wanted`. */
#define vec_extend(vec, wanted) \
    ((vec)->items = vec_grow_zeroed((vec)->items, &(vec)->count, &(vec)->capacity, (wanted), vec_item_size(vec)))

/* A pointer to the item at `index`. If the vec is too short, it is first extended with zeroed items. */
#define vec_at(vec, index) \
    __extension__({ \
        size_t at_ = (index); \
        if (!(vec)->items || at_ >= (vec)->count) \
            vec_extend(vec, at_ + 1); \
        &(vec)->items[at_]; \
    })

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])

/* A loop that declares `item` and points it at each element in turn. */
#define vec_each(item, vec) \
    for (__typeof__(*(vec)->items) *item = (vec)->items; (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare) \
    ((vec)->count > 1 ? qsort((vec)->items, (vec)->count, vec_item_size(vec), (compare)) : (void)0)

#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)
