/* A list of borrowed strings that grows in an arena, such as the values of an option that may be repeated. */
#pragma once

#include "base/arena.h"

struct string_list {
    const char **items;
    size_t count;
};

/* The capacity is implied by the count, so the list must have started empty and grown only through this function. */
void string_list_add(struct arena *arena, struct string_list *list, const char *string);
