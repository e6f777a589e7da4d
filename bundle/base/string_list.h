/* A list of borrowed strings that grows in an arena, such as the values of an option that may be repeated. */
#pragma once

#include "base/arena.h"

struct string_list {
    const char **items;
    size_t count;
};

/* `words` must have been empty at first, and have grown only this way. */
void string_list_add(struct arena *arena, struct string_list *words, const char *word);
