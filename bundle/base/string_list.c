#include "base/string_list.h"

/* The array doubles when its count reaches a power of two. */
void string_list_add(struct arena *arena, struct string_list *words, const char *word) {
    if ((words->count & (words->count - 1)) == 0) {
        const char **items = arena_array(arena, const char *, words->count * 2 + 1);
        for (size_t i = 0; i < words->count; i++)
            items[i] = words->items[i];
        words->items = items;
    }
    words->items[words->count++] = word;
}
