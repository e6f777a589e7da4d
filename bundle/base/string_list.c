#include "base/string_list.h"

void string_list_add(struct arena *arena, struct string_list *list, const char *string) {
    /* The array is reallocated when the count is zero or a power of two. */
    if ((list->count & (list->count - 1)) == 0) {
        const char **items = arena_array(arena, const char *, list->count * 2 + 1);
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
    }
    list->items[list->count++] = string;
}
