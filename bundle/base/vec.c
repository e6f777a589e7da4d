#include "base/vec.h"

#include <string.h>

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size) {
    if (items && wanted <= *capacity)
        return items;
    *capacity = MAX(wanted, MAX(*capacity * 2, 4));
    return xreallocarray(items, *capacity, size);
}

void *vec_grow_zeroed(void *items, size_t *count, size_t *capacity, size_t wanted, size_t size) {
    items = vec_grow(items, capacity, wanted, size);
    if (wanted > *count) {
        memset((char *)items + *count * size, 0, (wanted - *count) * size);
        *count = wanted;
    }
    return items;
}
